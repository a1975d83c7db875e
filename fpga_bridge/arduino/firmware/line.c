#include "fpga_bridge/arduino/firmware/line.h"

#include <avr/interrupt.h>
#include <stddef.h>

#include "fpga_bridge/protocol.h"

enum { RING_BYTES = 128 };

static volatile uint8_t ring[RING_BYTES];
static volatile uint8_t arrived;
static uint8_t taken;

static uint8_t request[LONGEST_REQUEST + CHECKSUM_BYTES];
static FrameReader reader = {.buffer = request, .room = sizeof request};

/* An overrun only spoils a frame, which the host then sends again. */
ISR(USART0_RX_vect) {
    ring[arrived++ % RING_BYTES] = UDR0;
}

void line_start(void) {
    UCSR0A = _BV(U2X0);
    UBRR0 = F_CPU / 8 / SERIAL_BAUD - 1;
    UCSR0B = _BV(RXEN0) | _BV(TXEN0) | _BV(RXCIE0);
    sei();
}

uint8_t line_receive(const uint8_t **message) {
    uint8_t size = 0;
    while (size == 0 && taken != arrived) {
        size = frame_take(&reader, ring[taken++ % RING_BYTES]);
    }
    *message = request;
    return size;
}

static void send_byte(void *context, uint8_t byte) {
    (void)context;
    loop_until_bit_is_set(UCSR0A, UDRE0);
    UDR0 = byte;
}

FrameWriter line_begin_reply(void) {
    return frame_begin(send_byte, NULL);
}
