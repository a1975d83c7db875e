/* Holds the software floats against the processor's. */
#include <inttypes.h>

#include "model/evaluate.h"
#include "model/ops.h"
#include "tests/unit.h"

static const Type float_types[] = {TYPE_F32, TYPE_F64};

static unsigned cases(void) {
    return long_tests() ? 20000000 : 100000;
}

static uint64_t random_word(GRand *random) {
    return (uint64_t)g_rand_int(random) << 32 | g_rand_int(random);
}

/* Long runs of zeros or ones make ties, carries and exact results. */
static uint64_t awkward_word(GRand *random) {
    uint64_t word = random_word(random);
    for (int runs = g_rand_int_range(random, 0, 4); runs > 0; runs--) {
        uint64_t run = UINT64_MAX >> g_rand_int_range(random, 0, 64);
        run <<= g_rand_boolean(random) ? 0 : g_rand_int_range(random, 0, 64);
        word = g_rand_boolean(random) ? word | run : word & ~run;
    }
    return word;
}

/* Favours the exponents of subnormals, of overflow, of 1, and of products that come near those. */
static uint64_t awkward_float(GRand *random, Type type) {
    int fraction = type == TYPE_F64 ? 52 : 23;
    int top = type == TYPE_F64 ? 2047 : 255;
    int spread = 1 << g_rand_int_range(random, 0, 8);
    int exponent = top * g_rand_int_range(random, 0, 5) / 4;
    exponent += g_rand_int_range(random, -spread, spread + 1);
    exponent = CLAMP(exponent, 0, top);
    uint64_t digits = g_rand_int_range(random, 0, 8) == 0 ? 0 : awkward_word(random);
    uint64_t sign = (uint64_t)g_rand_boolean(random) << (type_width(type) - 1);
    return sign | (uint64_t)exponent << fraction | (digits & ((UINT64_C(1) << fraction) - 1));
}

/* A few units from `bits`, or from its negative, so that a sum or a difference cancels. */
static uint64_t near(GRand *random, Type type, uint64_t bits) {
    uint64_t sign = (uint64_t)g_rand_boolean(random) << (type_width(type) - 1);
    return ((bits ^ sign) + (uint64_t)g_rand_int_range(random, -2, 3)) & type_mask(type);
}

static bool same_value(Type type, uint64_t a, uint64_t b) {
    return a == b ||
           (is_float(type) && isnan(number_of_bits(type, a)) && isnan(number_of_bits(type, b)));
}

static void check_operation(GRand *random, Op op, Type type) {
    uint64_t a = awkward_float(random, type);
    uint64_t b = awkward_float(random, type);
    uint64_t c = awkward_float(random, type);
    if (g_rand_int_range(random, 0, 4) == 0) {
        b = near(random, type, a);
    }
    if (g_rand_int_range(random, 0, 4) == 0) {
        c = near(random, type, evaluate_float(OP_MUL, type, a, b, 0));
    }
    uint64_t soft = soft_float_operation(op, type, a, b, c);
    uint64_t hard = evaluate_float(op, type, a, b, c);
    if (!same_value(is_comparison(op) ? TYPE_BOOL : type, soft, hard)) {
        fail_msg("operation %d of %" PRIx64 ", %" PRIx64 ", %" PRIx64 " is %" PRIx64
                 ", not %" PRIx64,
                 op, a, b, c, soft, hard);
    }
}

TEST(every_operation_has_the_hardwares_bits) {
    g_autoptr(GRand) random = g_rand_new_with_seed(1);
    for (Op op = OP_ADD; op <= OP_LE; op++) {
        for (unsigned i = 0; op_accepts(op, TYPE_F64) && i < cases(); i++) {
            check_operation(random, op, float_types[i % 2]);
        }
    }
}

static uint64_t awkward_value(GRand *random, Type type) {
    if (is_float(type)) {
        return awkward_float(random, type);
    }
    return awkward_word(random) >>
               g_rand_int_range(random, 0, 2) * g_rand_int_range(random, 0, 64) &
           type_mask(type);
}

TEST(every_conversion_has_the_hardwares_bits) {
    g_autoptr(GRand) random = g_rand_new_with_seed(2);
    for (unsigned i = 0; i < 5 * cases(); i++) {
        Type from = g_rand_int_range(random, TYPE_BOOL, TYPE_COUNT);
        Type to = g_rand_int_range(random, TYPE_I32, TYPE_COUNT);
        uint64_t a = awkward_value(random, from);
        if ((is_float(from) || is_float(to)) &&
            !same_value(to, soft_float_conversion(to, from, a), evaluate_conversion(to, from, a))) {
            fail_msg("%" PRIx64 " is wrongly converted from type %d to %d", a, from, to);
        }
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_operation_has_the_hardwares_bits),
        cmocka_unit_test(every_conversion_has_the_hardwares_bits),
    };
    return cmocka_run_group_tests(tests, nullptr, nullptr);
}
