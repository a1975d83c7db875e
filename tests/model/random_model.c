#include "tests/model/random_model.h"

#include <glib.h>

enum { FUNCTIONS = 3, DEEPEST_BLOCK = 3 };

typedef struct {
    GRand *random;
    GString *text;
    bool draws;
    int callable; /* how many functions are defined so far */
    bool in_function;
    int blocks;
    int loops;
    int counters;
} Writer;

/* In these patterns, a capital after `$` stands for a random part of that kind. */
static void expand(Writer *w, const char *pattern, int depth);

#define CHOOSE(w, choices) (choices)[g_rand_int_range((w)->random, 0, G_N_ELEMENTS(choices))]

static bool chance(Writer *w, double probability) {
    return g_rand_double(w->random) < probability;
}

static const char *number_pattern(Writer *w, int depth) {
    static const char *const leaves[] = {"$V", "$V", "$V", "p", "q", "r", "0", "1", "-2", "0.375"};
    static const char *const exact[] = {
        "($E + $E)",      "($E - $E)",      "($E * $E)", "($E / (1 + abs($E)))",
        "min($E, $E)",    "max($E, $E)",    "floor($E)", "($E % 3)",
        "sqrt(abs($E))",  "($C ? $E : $E)", "($C)",      "v[$I]",
        "w[$J]",          "m[$I, 2]",       "sum($A)",   "max(w)",
        "sum(w * w[$J])", "dot($A, v)",     "argmax(w)", "(-$E)",
        "sort($A)[$I]",   "[4, 5, 6][$I]",  "round($E)", "cumsum(w)[$J]",
    };
    static const char *const rounded[] = {"exp(min($E, 3))", "log(1 + abs($E))", "sin($E)",
                                          "tanh($E)", "(1 + abs($E))^0.7"};
    if (depth <= 0 || chance(w, 0.2)) {
        return CHOOSE(w, leaves);
    }
    if (w->callable > 0 && chance(w, 0.06)) {
        return "$F($E, $A, w)";
    }
    return w->draws && chance(w, 0.1) ? CHOOSE(w, rounded) : CHOOSE(w, exact);
}

static const char *condition_pattern(Writer *w, int depth) {
    static const char *const simple[] = {"$E < $E", "$E >= $E", "p < 0", "q > $E", "r == 2"};
    static const char *const joined[] = {"($C and $C)", "($C or $C)", "(not $C)"};
    return depth > 0 && chance(w, 0.3) ? CHOOSE(w, joined) : CHOOSE(w, simple);
}

static const char *statement_pattern(Writer *w) {
    static const char *const simple[] = {
        "$V = $E",
        "$V = $E",
        "$V += $E",
        "$V = $C",
        "v[$I] = $E",
        "w[$J] += $E",
        "v = $A",
        "m[$I] = [$E, $E]",
        "w = w / 2 + $E",
        "m[$I, 1] -= $E",
        "old = w; w[$J] = $E; $V = sum(old - w)",
        "t = a; a = b; b = t",
    };
    static const char *const nesting[] = {
        "if $C $B",
        "if $C $B else $B",
        "if $C $B else if $C $B else $B",
        "if $C { fresh = $E } else { fresh = $E }; $V = fresh",
        "for i in 1..3 { last = $E + i }; $V = last + i",
        "for i in 1..$I $L",
        "for i in 1..2 $L",
        "for i in 0..20 { w[max(i, 1)] = $E }",
        "for i in $I..5 $L",
    };
    static const char *const draws[] = {"$V ~ normal($E, 1)",         "$V ~ uniform(0, 1)",
                                        "v[3] ~ exponential(rate=2)", "$V ~ integer(1, 6)",
                                        "w[20] ~ normal(0, 1)",       "$V ~ bernoulli(0.3)"};
    static const char *const jumps[] = {"if $C { break }", "if $C { continue }",
                                        "if $C { $V = $E; break }"};
    if (w->loops > 0 && chance(w, 0.2)) {
        return CHOOSE(w, jumps);
    }
    if (w->in_function && chance(w, 0.12)) {
        return "if $C { return $E }";
    }
    if (w->blocks < DEEPEST_BLOCK && chance(w, 0.35)) {
        return chance(w, 0.15) ? "$W" : CHOOSE(w, nesting);
    }
    return w->draws && chance(w, 0.25) ? CHOOSE(w, draws) : CHOOSE(w, simple);
}

static void write_statements(Writer *w, int most) {
    for (int left = g_rand_int_range(w->random, 1, most + 1); left > 0; left--) {
        expand(w, statement_pattern(w), 2);
        g_string_append_c(w->text, '\n');
    }
}

static void write_block(Writer *w, const char *opening, bool is_loop) {
    g_string_append(w->text, opening);
    w->blocks++;
    w->loops += is_loop;
    write_statements(w, 3);
    w->loops -= is_loop;
    w->blocks--;
    g_string_append_c(w->text, '}');
}

static void write_while(Writer *w) {
    int counter = w->counters++;
    g_string_append_printf(w->text, "n%d = 0; while n%d < 4 and ", counter, counter);
    expand(w, "$C", 1);
    g_autofree char *opening = g_strdup_printf(" { n%d += 1\n", counter);
    write_block(w, opening, true);
}

static void write_part(Writer *w, char kind, int depth) {
    static const char *const scalars[] = {"a", "b", "c"};
    static const char *const short_indices[] = {"1", "2", "3", "r", "floor(abs($E) % 3) + 1"};
    static const char *const long_indices[] = {"1", "20", "r * 5", "floor(abs($E) % 20) + 1"};
    static const char *const vectors[] = {
        "v", "[$E, $E, $E]", "(v * $E)", "(v > $E ? v : 1)", "($C ? v : -v)", "matmul(m, [1, $E])"};
    switch (kind) {
    case 'V':
        g_string_append(w->text, CHOOSE(w, scalars));
        break;
    case 'E':
        expand(w, number_pattern(w, depth), depth - 1);
        break;
    case 'C':
        expand(w, condition_pattern(w, depth), depth - 1);
        break;
    case 'I':
        expand(w, CHOOSE(w, short_indices), 0);
        break;
    case 'J':
        expand(w, CHOOSE(w, long_indices), 0);
        break;
    case 'A':
        expand(w, CHOOSE(w, vectors), depth - 1);
        break;
    case 'F':
        g_string_append_printf(w->text, "f%d", g_rand_int_range(w->random, 0, w->callable));
        break;
    case 'W':
        write_while(w);
        break;
    default:
        write_block(w, "{\n", kind == 'L');
    }
}

static void expand(Writer *w, const char *pattern, int depth) {
    for (const char *next = pattern; *next; next++) {
        if (*next == '$') {
            write_part(w, *++next, depth);
        } else {
            g_string_append_c(w->text, *next);
        }
    }
}

char *random_model(uint32_t seed, bool draws) {
    g_autoptr(GRand) random = g_rand_new_with_seed(seed);
    Writer w = {random, g_string_new(nullptr), draws, .in_function = true};
    const char *start = "b = q; c = 1; m = [[1, p], [0, 2], [3, 4]]\n";
    for (; w.callable < (int)(seed % (FUNCTIONS + 1)); w.callable++) {
        g_string_append_printf(w.text, "fn f%d(a, v, w) {\n%s", w.callable, start);
        write_statements(&w, 3);
        expand(&w, "return $E\n}\n", 1);
    }
    w.in_function = false;
    g_string_append_printf(w.text, "a = p; v = [1, q, 0]; w = zeros(20); w[7] = p\n%s", start);
    write_statements(&w, 8);
    g_string_append(w.text, "output scalars = [a, b, c]\noutput v\noutput w\noutput m\n"
                            "output larger = a > b\n");
    return g_string_free(w.text, false);
}
