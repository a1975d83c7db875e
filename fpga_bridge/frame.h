/* Messages on a serial line. Freestanding; rtl/ has the same in hardware.

   A message and its CRC-32 are cut into groups of 7 bits, the lowest first, and each group travels
   as one byte. A byte with its top bit set lies before and after them. So a frame's length depends
   on its message's alone, and after any damage the next frame is read correctly. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

enum { FRAME_MARK = 0xff, CHECKSUM_BYTES = 4 };

/* How many bytes the frame of a message has. */
#define FRAME_BYTES(message_bytes) (((message_bytes) + CHECKSUM_BYTES) * 8 / 7 + 3)

/* The CRC-32 of zlib. Start from 0, and pass the result on to go on with more bytes. */
uint32_t checksum(uint32_t so_far, const void *data, uint16_t size);

/* Sends as it goes, and so needs no buffer. */
typedef struct {
    void (*send)(void *context, uint8_t byte);
    void *context;
    uint32_t checksum;
    uint16_t bits; /* not yet sent */
    uint8_t bit_count;
} FrameWriter;

FrameWriter frame_begin(void (*send)(void *context, uint8_t byte), void *context);
void frame_put(FrameWriter *writer, const void *data, uint16_t size);
void frame_end(FrameWriter *writer);

/* Set the first two fields, and start the rest as zeros. */
typedef struct {
    uint8_t *buffer;
    uint16_t room; /* for the longest message and CHECKSUM_BYTES more */
    uint16_t size;
    uint16_t bits;
    uint8_t bit_count;
    bool overflowed;
} FrameReader;

/* Takes any byte. If that ends a sound frame, gives the size of its message, which lies in the
   buffer until the next call. Otherwise gives 0. Only a frame's last byte takes long. */
uint16_t frame_take(FrameReader *reader, uint8_t byte);
