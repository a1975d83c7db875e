#include "fpga_bridge/frame.h"

#include "fpga_bridge/protocol.h"
#include "tests/unit.h"

static void append(void *line, uint8_t byte) {
    g_byte_array_append(line, &byte, 1);
}

static GByteArray *framed(const uint8_t *message, uint16_t size) {
    GByteArray *line = g_byte_array_new();
    FrameWriter writer = frame_begin(append, line);
    frame_put(&writer, message, size / 2);
    frame_put(&writer, message + size / 2, size - size / 2);
    frame_end(&writer);
    return line;
}

/* The sizes of all the messages in it, added up. */
static unsigned take_all(FrameReader *reader, const GByteArray *line) {
    unsigned total = 0;
    for (guint i = 0; i < line->len; i++) {
        total += frame_take(reader, line->data[i]);
    }
    return total;
}

static void fill(uint8_t *bytes, size_t size, GRand *random) {
    for (size_t i = 0; i < size; i++) {
        bytes[i] = (uint8_t)g_rand_int(random);
    }
}

TEST(the_checksum_is_crc_32) {
    assert_int_equal(checksum(checksum(0, "1234", 4), "56789", 5), 0xcbf43926);
}

TEST(a_message_arrives_after_any_noise_unless_it_is_too_long) {
    g_autoptr(GRand) random = g_rand_new_with_seed(1);
    uint8_t buffer[LONGEST_REQUEST + CHECKSUM_BYTES];
    FrameReader reader = {.buffer = buffer, .room = sizeof buffer};
    for (unsigned size = 1; size <= 2 * LONGEST_REQUEST; size++) {
        for (int noise = g_rand_int_range(random, 0, 200); noise > 0; noise--) {
            assert_int_equal(frame_take(&reader, g_rand_int_range(random, 0, 130)), 0);
        }
        uint8_t message[2 * LONGEST_REQUEST];
        fill(message, size, random);
        g_autoptr(GByteArray) line = framed(message, size);
        assert_in_range(line->len, FRAME_BYTES(size) - 1, FRAME_BYTES(size));
        unsigned arrived = take_all(&reader, line);
        assert_int_equal(arrived, size <= LONGEST_REQUEST ? size : 0);
        assert_memory_equal(buffer, message, arrived);
    }
}

TEST(no_flipped_bit_or_lost_byte_gives_another_message) {
    g_autoptr(GRand) random = g_rand_new_with_seed(2);
    uint8_t message[31]; /* with its checksum it fills whole groups, so every bit matters */
    fill(message, sizeof message, random);
    uint8_t buffer[LONGEST_REPLY];
    FrameReader reader = {.buffer = buffer, .room = sizeof buffer};
    g_autoptr(GByteArray) sound = framed(message, sizeof message);
    for (guint at = 1; at + 1 < sound->len; at++) {
        for (unsigned damage = 0; damage <= 8; damage++) {
            g_autoptr(GByteArray) line = framed(message, sizeof message);
            if (damage < 8) {
                line->data[at] ^= 1 << damage;
            } else {
                g_byte_array_remove_index(line, at);
            }
            assert_int_equal(take_all(&reader, line), 0);
        }
    }
    assert_int_equal(take_all(&reader, sound), sizeof message);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_checksum_is_crc_32),
        cmocka_unit_test(a_message_arrives_after_any_noise_unless_it_is_too_long),
        cmocka_unit_test(no_flipped_bit_or_lost_byte_gives_another_message),
    };
    return cmocka_run_group_tests(tests, nullptr, nullptr);
}
