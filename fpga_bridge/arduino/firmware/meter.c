#include "fpga_bridge/arduino/firmware/meter.h"

#include <stdlib.h>
#include <string.h>

#include "fpga_bridge/arduino/firmware/panel.h"

enum { ESTIMATE_WIDTH = 7, ESTIMATE_DECIMALS = 5 };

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
    if (gauge->hits != NO_PLACE) {
        memcpy(line, gauge->label, sizeof gauge->label - 1);
    }
    if (gauge->hits != NO_PLACE && samples > 0) {
        float estimate = (float)hits / (float)samples * gauge->worth;
        strcat(line, " = ");
        dtostrf(estimate, ESTIMATE_WIDTH, ESTIMATE_DECIMALS, line + strlen(line));
    }
    panel_write(0, line);
    strcpy(line, "n = ");
    ultoa(samples, line + strlen(line), 10);
    panel_write(1, line);
}
