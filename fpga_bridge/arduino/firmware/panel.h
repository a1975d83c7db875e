/* The Mega's display, light and button. docs/arduino.md has the wiring. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

enum { PANEL_COLUMNS = 16 };

/* The bits of port C. */
typedef enum { LIGHT_MISS = 1, LIGHT_HIT = 2, LIGHT_NEITHER = 4 } Light;

void panel_start(void);

/* `row` is 0 or 1. The text is padded or cut to fit. */
void panel_write(uint8_t row, const char *text);

void panel_light(Light light);

/* Each says whether it has happened since it was last asked. */
bool panel_was_pressed(void);
bool panel_has_ticked(void);

enum { TICKS_A_SECOND = 4 };
