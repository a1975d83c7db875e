#include "tally/checkpoint.h"

#include "tests/unit.h"

#define LAST_STREAM (UINT64_C(1) << 62)

TEST(segments_tile_the_streams) {
    assert_int_equal(segment_start(0), 0);
    for (uint32_t segment = 0; segment_start(segment) <= LAST_STREAM; segment++) {
        uint64_t start = segment_start(segment);
        uint64_t end = segment_start(segment + 1);
        assert_true(start < end);
        assert_int_equal(end % 64, 0);
        assert_int_equal(segment_of_stream(start), segment);
        assert_int_equal(segment_of_stream(end - 1), segment);
        assert_int_equal(checkpoint_after(start), end);
        assert_int_equal(checkpoint_after(end - 1), end);
    }
}

TEST(they_grow_by_about_an_eighth) {
    for (uint64_t start = 512; start <= LAST_STREAM; start = checkpoint_after(start)) {
        assert_in_range(checkpoint_after(start) - start, start / 15, start / 8);
    }
}

TEST(every_power_of_two_from_64_is_one) {
    for (uint64_t power = 64; power <= LAST_STREAM; power *= 2) {
        assert_int_equal(checkpoint_after(power - 1), power);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(segments_tile_the_streams),
        cmocka_unit_test(they_grow_by_about_an_eighth),
        cmocka_unit_test(every_power_of_two_from_64_is_one),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
