#include "base/suggest.h"

#include "tests/unit.h"

static const char *nearest(const char *typed) {
    static const char *const known[] = {"samples", "sampler", "seed", "normal", "x"};
    Suggestion suggestion = {.typed = typed};
    for (size_t i = 0; i < G_N_ELEMENTS(known); i++) {
        suggestion_offer(&suggestion, known[i]);
    }
    return suggestion.nearest;
}

TEST(slips_find_their_name) {
    assert_string_equal(nearest("smaples"), "samples");
    assert_string_equal(nearest("sede"), "seed");
    assert_string_equal(nearest("NORMAL"), "normal");
    assert_string_equal(nearest("X"), "x");
}

TEST(unrelated_names_find_none) {
    assert_null(nearest("y"));
    assert_null(nearest("volatility"));
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(slips_find_their_name),
        cmocka_unit_test(unrelated_names_find_none),
    };
    return cmocka_run_group_tests(tests, nullptr, nullptr);
}
