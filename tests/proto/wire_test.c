#include "proto/invitation.h"
#include "proto/wire.h"
#include "tests/unit.h"

/* Every field is filled, and each type takes those that it uses. */
static GBytes *encode_example(MessageType type) {
    g_autoptr(GBytes) data = g_bytes_new_static("tally", 5);
    g_autoptr(GArray) held = g_array_new(false, false, sizeof(uint64_t));
    g_array_append_vals(held, (uint64_t[]){1, UINT64_MAX}, 2);
    ExternVersions externs = {1, {{"solver", "0123456789abcdef"}}};
    return message_encode(&(Message){
        .type = type,
        .version = WIRE_VERSION,
        .introduction = {7, "nœud", "cpu", "2 threads", 128, 2, features_of_this_release(),
                         &externs},
        .lease = UINT64_MAX,
        .terms = {.program = program_hash(data), .seed = UINT64_MAX, .sample_count = INT64_MAX},
        .seconds = 0.5,
        .data = data,
        .transcript = data,
        .text = "a reason",
        .held = held,
    });
}

TEST(every_message_comes_back_whole_and_never_in_part) {
    for (MessageType type = 0; type < MESSAGE_TYPE_COUNT; type++) {
        g_autoptr(GBytes) bytes = encode_example(type);
        size_t whole = 0;
        const void *data = g_bytes_get_data(bytes, &whole);
        for (size_t size = 0; size < whole; size++) {
            g_auto(Message) part = {};
            assert_false(message_decode(data, size, &part));
        }
        g_auto(Message) message = {};
        assert_true(message_decode(data, whole, &message));
        g_autoptr(GBytes) again = message_encode(&message);
        assert_true(g_bytes_equal(again, bytes));
    }
}

TEST(a_damaged_message_is_refused_or_sound) {
    g_autoptr(GRand) random = g_rand_new_with_seed(1);
    for (int round = 0; round < 20000; round++) {
        size_t size = 0;
        g_autofree uint8_t *data =
            g_bytes_unref_to_data(encode_example(round % MESSAGE_TYPE_COUNT), &size);
        data[g_rand_int_range(random, 0, (int)size)] = (uint8_t)g_rand_int(random);
        g_auto(Message) message = {};
        if (message_decode(data, size, &message)) {
            assert_true(message.seconds >= 0 && isfinite(message.seconds));
            assert_true(g_utf8_validate(message.text ?: "", -1, nullptr));
            assert_true(g_utf8_validate(message.introduction.name ?: "", -1, nullptr));
        }
    }
}

TEST(a_greeting_of_any_other_version_can_be_read) {
    const uint8_t hello[] = {MESSAGE_HELLO, WIRE_VERSION + 1, 0xff, 0xff, 0xff};
    g_auto(Message) message = {};
    assert_true(message_decode(hello, sizeof hello, &message));
    assert_int_equal(message.version, WIRE_VERSION + 1);
}

TEST(an_invitation_comes_back_whole_and_never_in_part) {
    char *const hosts[] = {"node-1.lab", "10.0.0.1", "::1"};
    for (size_t i = 0; i < G_N_ELEMENTS(hosts); i++) {
        Invitation issued = {hosts[i], 7742, {{1, 2, 3}}, {{4, 5, 6}}};
        g_autofree char *line = invitation_format(&issued);
        g_auto(Invitation) read = {};
        assert_true(invitation_parse(line, &read, nullptr));
        g_autofree char *again = invitation_format(&read);
        assert_string_equal(again, line);
        for (size_t length = strlen(line); length-- > 0;) {
            line[length] = '\0';
            assert_false(invitation_parse(line, &read, nullptr));
        }
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_message_comes_back_whole_and_never_in_part),
        cmocka_unit_test(a_damaged_message_is_refused_or_sound),
        cmocka_unit_test(a_greeting_of_any_other_version_can_be_read),
        cmocka_unit_test(an_invitation_comes_back_whole_and_never_in_part),
    };
    return cmocka_run_group_tests(tests, nullptr, nullptr);
}
