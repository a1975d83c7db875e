#include "base/bytes.h"

#include "tests/unit.h"

static GByteArray *sample_message(void) {
    GByteArray *out = g_byte_array_new();
    put_number(out, UINT64_MAX);
    put_double(out, -0.25);
    put_text(out, "σ");
    return out;
}

TEST(values_come_back) {
    g_autoptr(GByteArray) out = sample_message();
    Reader in = reader_over(out->data, out->len);
    assert_true(get_number(&in, UINT64_MAX) == UINT64_MAX);
    assert_true(get_double(&in) == -0.25);
    g_autofree char *text = get_text(&in);
    assert_string_equal(text, "σ");
    assert_true(reader_finished(&in));
}

TEST(every_truncation_fails) {
    g_autoptr(GByteArray) out = sample_message();
    for (size_t size = 0; size < out->len; size++) {
        Reader in = reader_over(out->data, size);
        get_number(&in, UINT64_MAX);
        get_double(&in);
        g_free(get_text(&in));
        assert_true(in.failed);
    }
}

TEST(numbers_past_their_bound_fail) {
    Reader in = reader_over("\x0b", 1);
    assert_int_equal(get_number(&in, 10), 0);
    assert_true(in.failed);

    in = reader_over("\xff\xff\xff\xff\xff\xff\xff\xff\xff\x02", 10);
    get_number(&in, UINT64_MAX);
    assert_true(in.failed);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(values_come_back),
        cmocka_unit_test(every_truncation_fails),
        cmocka_unit_test(numbers_past_their_bound_fail),
    };
    return cmocka_run_group_tests(tests, nullptr, nullptr);
}
