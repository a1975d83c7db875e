#include "fpga_bridge/arduino/firmware/meter.h"

#include <stdio.h>

#include "fpga_bridge/arduino/firmware/panel.h"

#define FIVE_PLACES 100000UL

static uint32_t samples;
static uint32_t hits;
static uint16_t stream_samples;
static uint16_t stream_hits;

void meter_reset(void) {
    samples = 0;
    hits = 0;
}

void meter_start_stream(void) {
    stream_samples = 0;
    stream_hits = 0;
}

void meter_follow(const Gauge *gauge, const uint64_t *memory) {
    if (gauge->turn == NO_PLACE || (uint16_t)memory[gauge->turn] == stream_samples) {
        return;
    }
    stream_samples++;
    if (++samples == UINT32_MAX) {
        meter_reset();
    }
    if (gauge->hits == NO_PLACE) {
        panel_light(LIGHT_NEITHER);
        return;
    }
    bool is_hit = (uint16_t)memory[gauge->hits] != stream_hits;
    stream_hits += is_hit;
    hits += is_hit;
    panel_light(is_hit ? LIGHT_HIT : LIGHT_MISS);
}

void meter_show(const Gauge *gauge) {
    char line[2 * PANEL_COLUMNS] = "sampling";
    if (gauge->hits != NO_PLACE && samples > 0) {
        float estimate = (float)hits / (float)samples * (float)gauge->worth;
        unsigned long digits = (unsigned long)(estimate * FIVE_PLACES);
        snprintf(line, sizeof line, "%.9s = %lu.%05lu", gauge->label, digits / FIVE_PLACES,
                 digits % FIVE_PLACES);
    }
    panel_write(0, line);
    snprintf(line, sizeof line, "n = %lu", (unsigned long)samples);
    panel_write(1, line);
}
