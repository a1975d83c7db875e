/* On constants, the elaborator is a plain interpreter of the text. On draws it builds selects,
   loops, locals and ranges. Both must give the same numbers. */
#include "tests/model/random_model.h"
#include "tests/model/samples.h"
#include "tests/unit.h"

static const char *const inputs[] = {"p", "q", "r"};
static const char drawn[] = "p ~ normal(0, 1); q ~ uniform(-1, 3); r ~ integer(1, 3)\n";

static Model *with_inputs_of(const Replay *sample, const char *body) {
    Param params[G_N_ELEMENTS(inputs)];
    for (size_t i = 0; i < G_N_ELEMENTS(inputs); i++) {
        params[i] = (Param){(char *)inputs[i], {0, 1, 1}, value_named(sample, inputs[i])->values};
    }
    ModelSpec spec = {body, params, G_N_ELEMENTS(params), .arithmetic = ARITHMETIC_F64};
    g_auto(Diagnostic) diagnostic = {};
    return model_compile(&spec, &diagnostic);
}

/* Also checks that each output lies within its proved bounds. */
static bool have_same_outputs(const Replay *sample, const Replay *folded, const Output *output) {
    bool same = true;
    for (size_t i = 0; i < sample->value_count; i++) {
        const ReplayValue *value = &sample->values[i];
        const double *expected =
            value->role == ROLE_OUTPUT ? value_named(folded, value->name)->values : nullptr;
        for (uint32_t k = 0; expected && k < value->shape.rows * value->shape.columns;
             k++, output++) {
            same &= value->values[k] == expected[k];
            same &= expected[k] >= output->least && expected[k] <= output->greatest;
        }
    }
    return same;
}

/* Returns how many of the samples were valid. */
static unsigned check_model(uint32_t seed) {
    g_autofree char *body = random_model(seed, false);
    g_autofree char *source = g_strconcat(drawn, body, nullptr);
    g_autoptr(Model) model = must_compile((ModelSpec){source, .arithmetic = ARITHMETIC_F64});
    size_t count = 0;
    const Output *outputs = model_outputs(model, &count);
    unsigned valid = 0;
    for (uint64_t number = 0; number < 4; number++) {
        g_autoptr(Replay) sample = must_replay(model, seed, number);
        g_autoptr(Model) constant = with_inputs_of(sample, body);
        g_autoptr(Replay) folded = constant ? must_replay(constant, 1, 0) : nullptr;
        bool is_invalid = !folded || folded->invalid;
        if (sample->invalid != is_invalid ||
            (!is_invalid && !have_same_outputs(sample, folded, outputs))) {
            fail_msg("model %u differs in sample %u:\n%s", seed, (unsigned)number, source);
        }
        valid += !is_invalid;
    }
    return valid;
}

TEST(drawn_inputs_give_what_constant_ones_give) {
    uint32_t models = long_tests() ? 20000 : 600;
    unsigned valid = 0;
    for (uint32_t seed = 0; seed < models; seed++) {
        valid += check_model(seed);
    }
    assert_true(valid > 3 * models);
}

int main(void) {
    const struct CMUnitTest tests[] = {cmocka_unit_test(drawn_inputs_give_what_constant_ones_give)};
    return cmocka_run_group_tests(tests, nullptr, nullptr);
}
