/* The stored form of programs, and the validator that guards it. */
#include "model/interpreter.h"
#include "model/validate.h"
#include "tests/model/samples.h"
#include "tests/unit.h"

static GBytes *encoded_example(void) {
    g_autoptr(Model) model = must_compile((ModelSpec){
        .source =
            "k ~ integer(1, 5); a = zeros(5); a[k] = [1, 4, 9, 16, 25][k]\n"
            "while k > 1 { z ~ normal(0, 1); if z > 0 { k -= 1; a[k] = log(z) } }; output a"});
    g_autoptr(Program) program = main_program(model);
    return program_encode(program);
}

TEST(a_program_survives_storage) {
    g_autoptr(GBytes) bytes = encoded_example();
    g_autoptr(Program) program =
        program_decode(g_bytes_get_data(bytes, nullptr), g_bytes_get_size(bytes), nullptr);
    assert_non_null(program);
    g_autoptr(GBytes) again = program_encode(program);
    assert_true(g_bytes_equal(bytes, again));
    for (size_t size = 0; size < g_bytes_get_size(bytes); size++) {
        assert_null(program_decode(g_bytes_get_data(bytes, nullptr), size, nullptr));
    }
}

static void check_cell(void *program, uint32_t bank, uint32_t cell,
                       uint64_t value [[maybe_unused]]) {
    assert_true(bank < ((Program *)program)->bank_count);
    assert_true(cell < ((Program *)program)->banks[bank].length);
}

static bool stop_at_once(void *context [[maybe_unused]]) {
    return true;
}

/* The sanitizers watch the interpreter's memory. */
TEST(a_damaged_program_is_refused_or_harmless) {
    g_autoptr(GBytes) bytes = encoded_example();
    size_t size = g_bytes_get_size(bytes);
    g_autoptr(GRand) random = g_rand_new_with_seed(1);
    unsigned accepted = 0;
    for (int trial = 0; trial < 10000; trial++) {
        g_autofree uint8_t *copy = g_memdup2(g_bytes_get_data(bytes, nullptr), size);
        copy[g_rand_int_range(random, 0, (int)size)] ^= 1 << g_rand_int_range(random, 0, 8);
        g_autoptr(Program) program = program_decode(copy, size, nullptr);
        if (program) {
            g_autofree uint64_t *memory = g_new(uint64_t, interpreter_words(program));
            Interpreter interpreter = {program,    memory,       1,
                                       check_cell, stop_at_once, .context = program};
            interpret_stream(&interpreter, 0, 1);
            accepted++;
        }
    }
    assert_in_range(accepted, 100, 5000);
}

static void assert_refused(const Instruction *code, uint32_t length, const char *message) {
    g_autofree Instruction *copy = g_memdup2(code, length * sizeof *code);
    Program program = {.stream_length = 1, .code_length = length, .code = copy};
    g_autoptr(GError) error = nullptr;
    assert_false(program_validate(&program, &error));
    assert_contains(error->message, message);
}

#define ASSERT_REFUSED(message, ...)                                                               \
    assert_refused((Instruction[]){__VA_ARGS__},                                                   \
                   sizeof((Instruction[]){__VA_ARGS__}) / sizeof(Instruction), message)

TEST(each_rule_is_enforced) {
    const Instruction yes = {OP_CONSTANT, TYPE_BOOL, .immediate = 1};
    const Instruction zero = {OP_CONSTANT, .type = TYPE_I32};
    const Instruction end = {.op = OP_END};
    ASSERT_REFUSED("not in scope", zero, {OP_ADD, TYPE_I32, .b = 1});
    ASSERT_REFUSED("not in scope", yes, {.op = OP_IF}, zero, end, {OP_ADD, TYPE_I32, 2, .b = 2});
    ASSERT_REFUSED("wrong types", zero, {OP_DIV, .type = TYPE_I32});
    ASSERT_REFUSED("wrong types", zero, {OP_LOAD, .type = TYPE_I32});
    ASSERT_REFUSED("wrong types", {OP_LOOP, .type = TYPE_I32}, end);
    ASSERT_REFUSED("wrongly nested", yes, {.op = OP_EXIT});
    ASSERT_REFUSED("ends inside", yes, {.op = OP_IF});
    ASSERT_REFUSED("unknown", {OP_DRAW, .type = TYPE_F64});
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_program_survives_storage),
        cmocka_unit_test(a_damaged_program_is_refused_or_harmless),
        cmocka_unit_test(each_rule_is_enforced),
    };
    return cmocka_run_group_tests(tests, nullptr, nullptr);
}
