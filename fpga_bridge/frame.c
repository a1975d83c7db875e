#include "fpga_bridge/frame.h"

enum { GROUP_BITS = 7, GROUP_MASK = (1 << GROUP_BITS) - 1 };

#define CRC_POLYNOMIAL UINT32_C(0xedb88320)

/* The checksum of any message that is followed by its own. */
#define SOUND_CHECKSUM UINT32_C(0x2144df1c)

/* A bit at a time, since a small board has no room for a table. */
uint32_t checksum(uint32_t so_far, const void *data, uint16_t size) {
    const uint8_t *bytes = data;
    uint32_t remainder = ~so_far;
    for (uint16_t i = 0; i < size; i++) {
        remainder ^= bytes[i];
        for (uint8_t bit = 0; bit < 8; bit++) {
            remainder = remainder & 1 ? remainder >> 1 ^ CRC_POLYNOMIAL : remainder >> 1;
        }
    }
    return ~remainder;
}

FrameWriter frame_begin(void (*send)(void *context, uint8_t byte), void *context) {
    send(context, FRAME_MARK);
    return (FrameWriter){.send = send, .context = context};
}

static void put_byte(FrameWriter *writer, uint8_t byte) {
    writer->bits |= (uint16_t)(byte << writer->bit_count);
    for (writer->bit_count += 8; writer->bit_count >= GROUP_BITS; writer->bit_count -= GROUP_BITS) {
        writer->send(writer->context, writer->bits & GROUP_MASK);
        writer->bits >>= GROUP_BITS;
    }
}

void frame_put(FrameWriter *writer, const void *data, uint16_t size) {
    writer->checksum = checksum(writer->checksum, data, size);
    for (uint16_t i = 0; i < size; i++) {
        put_byte(writer, ((const uint8_t *)data)[i]);
    }
}

void frame_end(FrameWriter *writer) {
    for (unsigned i = 0; i < CHECKSUM_BYTES; i++) {
        put_byte(writer, (uint8_t)(writer->checksum >> 8 * i));
    }
    if (writer->bit_count > 0) {
        writer->send(writer->context, (uint8_t)writer->bits);
    }
    writer->send(writer->context, FRAME_MARK);
}

static uint16_t take_mark(FrameReader *reader) {
    uint16_t size = reader->size;
    bool sound = !reader->overflowed && size > CHECKSUM_BYTES &&
                 checksum(0, reader->buffer, size) == SOUND_CHECKSUM;
    *reader = (FrameReader){.buffer = reader->buffer, .room = reader->room};
    return sound ? size - CHECKSUM_BYTES : 0;
}

uint16_t frame_take(FrameReader *reader, uint8_t byte) {
    if (byte > GROUP_MASK) {
        return take_mark(reader);
    }
    reader->bits |= (uint16_t)(byte << reader->bit_count);
    reader->bit_count += GROUP_BITS;
    if (reader->bit_count >= 8) {
        reader->overflowed |= reader->size == reader->room;
        if (!reader->overflowed) {
            reader->buffer[reader->size++] = (uint8_t)reader->bits;
        }
        reader->bits >>= 8;
        reader->bit_count -= 8;
    }
    return 0;
}
