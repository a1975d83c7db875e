#include "tally/checkpoint.h"

#include "tests/unit.h"

#define LAST_STREAM (UINT64_C(1) << 62)

static const Checkpoints kinds[] = {{.unit = 64, .step_bits = 3},
                                    {.unit = 64},
                                    {.unit = 1},
                                    {.unit = 17},
                                    {.unit = 4096, .step_bits = 1}};

static void check_tiling(Checkpoints kind) {
    assert_int_equal(segment_start(kind, 0), 0);
    for (uint32_t segment = 0; segment_start(kind, segment) < LAST_STREAM; segment++) {
        uint64_t start = segment_start(kind, segment);
        uint64_t end = segment_start(kind, segment + 1);
        assert_true(start < end);
        assert_int_equal(end % kind.unit, 0);
        assert_int_equal(segment_of_stream(kind, start), segment);
        assert_int_equal(segment_of_stream(kind, end - 1), segment);
        assert_int_equal(checkpoint_after(kind, start), end);
        assert_int_equal(checkpoint_after(kind, end - 1), end);
    }
}

TEST(segments_tile_the_streams) {
    for (size_t i = 0; i < G_N_ELEMENTS(kinds); i++) {
        check_tiling(kinds[i]);
    }
}

TEST(they_usually_grow_by_about_an_eighth) {
    for (uint64_t start = 512; start <= LAST_STREAM;) {
        uint64_t end = checkpoint_after(USUAL_CHECKPOINTS, start);
        assert_in_range(end - start, start / 15, start / 8);
        start = end;
    }
}

TEST(the_unit_times_any_power_of_two_is_one) {
    for (size_t i = 0; i < G_N_ELEMENTS(kinds); i++) {
        for (uint64_t streams = kinds[i].unit; streams <= LAST_STREAM; streams *= 2) {
            assert_int_equal(checkpoint_after(kinds[i], streams - 1), streams);
        }
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(segments_tile_the_streams),
        cmocka_unit_test(they_usually_grow_by_about_an_eighth),
        cmocka_unit_test(the_unit_times_any_power_of_two_is_one),
    };
    return cmocka_run_group_tests(tests, nullptr, nullptr);
}
