#include "tally/tally.h"

#include "base/bits.h"
#include "tests/unit.h"

enum { COUNTS, SUMS, MINIMA, MAXIMA, BANKS };
enum { LONG_BANK = 500000 };

static const Bank banks[BANKS] = {
    {CELL_COUNT, LONG_BANK}, {CELL_SUM, LONG_BANK}, {CELL_MIN, 65}, {CELL_MAX, 1}};

static Tally *new_tally(void) {
    return tally_new(banks, BANKS);
}

static void add(Tally *tally, uint32_t bank, uint32_t cell, double value) {
    uint64_t word = bank == COUNTS ? (uint64_t)fabs(value) : bits_of_double(value);
    tally_add(tally, bank, cell, &word, 1);
}

/* Adds the same random entry to both. */
static void add_random(GRand *random, Tally *first, Tally *second) {
    uint32_t bank = (uint32_t)g_rand_int_range(random, 0, BANKS);
    uint32_t cell = (uint32_t)pow(banks[bank].length + 1, g_rand_double(random)) - 1;
    double value = ldexp(g_rand_double_range(random, -1, 1), g_rand_int_range(random, -40, 40));
    add(first, bank, cell, value);
    add(second, bank, cell, value);
}

static bool merge_bytes(Tally *tally, GBytes *bytes) {
    bool fits = tally_encoding_fits(tally, bytes);
    if (fits) {
        tally_merge_trusted(tally, bytes);
    }
    return fits;
}

static bool merge_data(Tally *tally, const void *data, size_t size) {
    g_autoptr(GBytes) bytes = g_bytes_new_static(data, size);
    return merge_bytes(tally, bytes);
}

static bool same(const Tally *first, const Tally *second) {
    g_autofree char *first_digest = tally_digest(first);
    g_autofree char *second_digest = tally_digest(second);
    return strcmp(first_digest, second_digest) == 0;
}

TEST(cells_read_back) {
    g_autoptr(Tally) tally = new_tally();
    tally_add(tally, COUNTS, LONG_BANK - 1, (uint64_t[]){1, UINT64_C(1) << 62}, 2);
    add(tally, SUMS, 64, 0.25);
    add(tally, SUMS, 64, -1);
    assert_int_equal(tally_count(tally, COUNTS, LONG_BANK - 1), (UINT64_C(1) << 62) + 1);
    assert_int_equal(tally_count(tally, COUNTS, 0), 0);
    assert_near(tally_sum_over(tally, SUMS, 64, 3), -0.25, 0);
    assert_near(tally_sum_over(tally, SUMS, 65, 3), 0, 0);
}

TEST(extremes_order_zeros_and_ignore_nan) {
    g_autoptr(Tally) tally = new_tally();
    for (uint32_t bank = MINIMA; bank <= MAXIMA; bank++) {
        add(tally, bank, 0, NAN);
        add(tally, bank, 0, -NAN);
        assert_true(isnan(tally_extreme(tally, bank, 0)));
        add(tally, bank, 0, 0.0);
        add(tally, bank, 0, -0.0);
        add(tally, bank, 0, 0.0);
        assert_int_equal(signbit(tally_extreme(tally, bank, 0)) != 0, bank == MINIMA);
        add(tally, bank, 0, -3);
        add(tally, bank, 0, INFINITY);
        add(tally, bank, 0, -2);
    }
    assert_near(tally_extreme(tally, MINIMA, 0), -3, 0);
    assert_near(tally_extreme(tally, MAXIMA, 0), INFINITY, 0);
}

TEST(what_adds_up_to_nothing_leaves_no_trace) {
    g_autoptr(Tally) empty = new_tally();
    g_autoptr(Tally) tally = new_tally();
    add(tally, COUNTS, 7, 0);
    add(tally, MINIMA, 7, NAN);
    add(tally, SUMS, 7, 1.5);
    assert_false(same(tally, empty));
    add(tally, SUMS, 7, -1.5);
    assert_true(same(tally, empty));
}

TEST(any_split_gives_the_same_tally) {
    g_autoptr(GRand) random = g_rand_new_with_seed(1);
    g_autoptr(Tally) whole = new_tally();
    g_autoptr(Tally) part = new_tally();
    g_autoptr(Tally) merged = new_tally();
    for (int round = 0; round < 100; round++) {
        tally_clear(part);
        for (int i = g_rand_int_range(random, 0, 100); i > 0; i--) {
            add_random(random, whole, part);
        }
        g_autoptr(GBytes) bytes = tally_encode(part);
        if (g_rand_boolean(random)) {
            assert_true(merge_bytes(merged, bytes));
        } else {
            tally_merge(merged, part);
        }
    }
    assert_true(same(merged, whole));
    add(merged, SUMS, 0, 0x1p-1074);
    assert_false(same(merged, whole));
}

TEST(a_failed_tally_is_its_first_failure_alone) {
    g_autoptr(Tally) late = new_tally();
    g_autoptr(Tally) early = new_tally();
    add(late, SUMS, 1, 2);
    tally_fail(late, 90);
    tally_fail(early, 0);
    tally_fail(early, 5);
    g_autoptr(GBytes) bytes = tally_encode(early);
    assert_true(merge_bytes(late, bytes));

    uint64_t sample = 1;
    assert_true(tally_failed(late, &sample));
    assert_int_equal(sample, 0);
    assert_true(same(late, early));
    tally_clear(late);
    assert_false(tally_failed(late, &sample));
}

TEST(other_spellings_and_other_banks_are_refused) {
    static const struct {
        size_t size;
        uint8_t bytes[12];
    } forgeries[] = {
        {0, {}},
        {4, {0, COUNTS, 0, 0}},                        /* an empty cell */
        {5, {0, COUNTS, 0, 0x81, 0}},                  /* a padded number */
        {7, {0, COUNTS, 0, 1, COUNTS, 0, 1}},          /* a cell twice */
        {8, {0, SUMS, 0, 0, 0, 2, 0, 1}},              /* a zero digit at the end of a sum */
        {5, {1, 9, COUNTS, 0, 1}},                     /* cells after a failure */
        {4, {0, BANKS, 0, 1}},                         /* no such bank */
        {11, {0, MAXIMA, 1, [10] = 0x40}},             /* no such cell */
        {11, {0, MAXIMA, 0, [9] = 0xf8, [10] = 0x7f}}, /* NaN */
    };
    g_autoptr(Tally) empty = new_tally();
    g_autoptr(Tally) tally = new_tally();
    for (size_t i = 0; i < G_N_ELEMENTS(forgeries); i++) {
        assert_false(merge_data(tally, forgeries[i].bytes, forgeries[i].size));
        assert_true(same(tally, empty));
    }
    assert_true(merge_data(tally, (uint8_t[]){0, COUNTS, 0, 1}, 4));
}

TEST(damaged_bytes_are_taken_whole_or_not_at_all) {
    g_autoptr(GRand) random = g_rand_new_with_seed(2);
    g_autoptr(Tally) empty = new_tally();
    for (int round = 0; round < 1000; round++) {
        g_autoptr(Tally) tally = new_tally();
        for (int i = 0; i < 5; i++) {
            add_random(random, tally, tally);
        }
        size_t size = 0;
        g_autofree uint8_t *bytes = g_bytes_unref_to_data(tally_encode(tally), &size);
        bytes[g_rand_int_range(random, 0, (int)size)] = (uint8_t)g_rand_int(random);
        tally_clear(tally);
        bool taken = merge_data(tally, bytes, size);

        g_autoptr(GBytes) expected = taken ? g_bytes_new(bytes, size) : tally_encode(empty);
        g_autoptr(GBytes) found = tally_encode(tally);
        assert_true(g_bytes_equal(found, expected));
    }
}

enum { PIXELS = 5000 };

static const Bank image_banks[] = {{CELL_COUNT, PIXELS}, {CELL_COUNT, PIXELS}};

TEST(dense_counts_are_the_same_as_paged_ones) {
    g_autoptr(GRand) random = g_rand_new_with_seed(1);
    for (int additions = 1; additions < 10 * PIXELS; additions *= 3) {
        g_autoptr(Tally) paged = tally_new(image_banks, 2);
        g_autoptr(Tally) early = tally_new_like(paged);
        g_autoptr(Tally) dense = tally_new_like(paged);
        for (int i = 0; i < additions; i++) {
            uint32_t bank = g_rand_boolean(random);
            uint32_t cell = (uint32_t)g_rand_int_range(random, 0, PIXELS);
            uint64_t count = (uint64_t)g_rand_int_range(random, -9, 9) << i % 60;
            tally_add(paged, bank, cell, &count, 1);
            if (i % 2 == 0) {
                tally_add(early, bank, cell, &count, 1);
            } else {
                tally_dense_counts(dense, bank)[cell] += count;
            }
        }
        tally_absorb(early, dense);
        assert_true(same(early, paged));

        g_autoptr(GBytes) encoded = tally_encode(paged);
        assert_true(merge_bytes(dense, encoded));
        assert_true(same(dense, paged));
    }
}

TEST(a_fault_among_dense_counts_is_refused) {
    g_autoptr(Tally) tally = tally_new(image_banks, 2);
    uint8_t bytes[1 + 3 * (PIXELS + 1)] = {};
    for (size_t cell = 0; cell <= PIXELS; cell++) {
        memcpy(&bytes[1 + 3 * cell], (uint8_t[]){0, cell > 0, 1}, 3);
    }
    size_t size = sizeof bytes - 3;
    assert_true(merge_data(tally, bytes, size));
    assert_false(merge_data(tally, bytes, sizeof bytes)); /* beyond the bank */
    assert_false(merge_data(tally, bytes, size - 1));
    for (size_t zeroed = size - 5; zeroed <= size - 4; zeroed++) { /* a distance, and a count */
        bytes[zeroed] = 0;
        assert_false(merge_data(tally, bytes, size));
        bytes[zeroed] = 1;
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(cells_read_back),
        cmocka_unit_test(extremes_order_zeros_and_ignore_nan),
        cmocka_unit_test(what_adds_up_to_nothing_leaves_no_trace),
        cmocka_unit_test(any_split_gives_the_same_tally),
        cmocka_unit_test(a_failed_tally_is_its_first_failure_alone),
        cmocka_unit_test(other_spellings_and_other_banks_are_refused),
        cmocka_unit_test(damaged_bytes_are_taken_whole_or_not_at_all),
        cmocka_unit_test(dense_counts_are_the_same_as_paged_ones),
        cmocka_unit_test(a_fault_among_dense_counts_is_refused),
    };
    return cmocka_run_group_tests(tests, nullptr, nullptr);
}
