/* An HD44780 on four data lines, which is never read: each command gets the time that the data
   sheet allows it. */
#include "fpga_bridge/arduino/firmware/panel.h"

#include <avr/io.h>
#include <util/delay.h>

enum { LCD_TEXT = _BV(PA0), LCD_ENABLE = _BV(PA1), LCD_DATA = 0xf0 };

enum {
    EIGHT_BITS = 0x30,
    FOUR_BITS = 0x20,
    TWO_ROWS = FOUR_BITS | 0x08,
    DISPLAY_ON = 0x0c,
    LEFT_TO_RIGHT = 0x06,
    MOVE_TO = 0x80,
    ROW_STRIDE = 0x40,
};

static void send_half(uint8_t lines) {
    PORTA = lines;
    PORTA = lines | LCD_ENABLE;
    _delay_us(1);
    PORTA = lines;
    _delay_us(1);
}

static void send(uint8_t mode, uint8_t byte) {
    send_half(mode | (byte & LCD_DATA));
    send_half(mode | (uint8_t)(byte << 4));
    _delay_us(50);
}

/* Three of the same bring it to eight bits from any state, even from between two halves. */
static void start_display(void) {
    DDRA = LCD_TEXT | LCD_ENABLE | LCD_DATA;
    _delay_ms(50);
    for (uint8_t i = 0; i < 3; i++) {
        send_half(EIGHT_BITS);
        _delay_ms(5);
    }
    send_half(FOUR_BITS);
    _delay_us(50);
    send(0, TWO_ROWS);
    send(0, DISPLAY_ON);
    send(0, LEFT_TO_RIGHT);
}

/* The button and the timer only raise their interrupts' flags, which are then polled. */
void panel_start(void) {
    DDRC = LIGHT_MISS | LIGHT_HIT | LIGHT_NEITHER;
    PORTE |= _BV(PE4);
    EICRB = _BV(ISC41);
    OCR1A = F_CPU / 256 / TICKS_A_SECOND - 1;
    TCCR1B = _BV(WGM12) | _BV(CS12);
    start_display();
}

void panel_write(uint8_t row, const char *text) {
    send(0, MOVE_TO | row * ROW_STRIDE);
    for (int column = 0; column < PANEL_COLUMNS; column++) {
        send(LCD_TEXT, *text ? *text++ : ' ');
    }
}

void panel_light(Light light) {
    PORTC = light;
}

/* Writing a one clears it. */
static bool take_flag(volatile uint8_t *flags, uint8_t flag) {
    if (!(*flags & flag)) {
        return false;
    }
    *flags = flag;
    return true;
}

bool panel_was_pressed(void) {
    return take_flag(&EIFR, _BV(INTF4));
}

bool panel_has_ticked(void) {
    return take_flag(&TIFR1, _BV(OCF1A));
}
