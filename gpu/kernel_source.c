#include "gpu/kernel_source.h"

#include "gpu/card_tally.h"
#include "model/interpreter.h"
#include "model/source.h"

enum { CACHE_SLOTS = 2048 };

static const char kernel_text[] = {
#embed "kernel.cu" suffix(, 0)
};

/* NVRTC is told not to contract, so each operator rounds once. */
static const Dialect cuda = {
    .types = {[TYPE_BOOL] = "bool", "u32", "u64", "f32", "f64"},
    .definition = "const $t $v = ",
    .local = "$t $v[$n] = {};",
    .large_local = "LargeLocal<$t> $v(stream, $o, $n);",
    .most_local_words = 512,
    .poll = "if (should_stop(stream, $i)) return;",
    .patterns =
        {
            [OP_CONSTANT] = "$t_of_bits($iull)",
            [OP_SEED] = "stream.seed",
            [OP_STREAM] = "stream.number",
            [OP_LENGTH] = "stream.length",
            [OP_ADD] = "$a + $b",
            [OP_SUB] = "$a - $b",
            [OP_MUL] = "$a * $b",
            [OP_DIV] = "$a / $b",
            [OP_SQRT] = "root($a)",
            [OP_FMA] = "fused($a, $b, $c)",
            [OP_ABS] = "magnitude($a)",
            [OP_FLOOR] = "round_down($a)",
            [OP_MIN] = "ordered($a) < ordered($b) ? $a : $b",
            [OP_MAX] = "ordered($a) > ordered($b) ? $a : $b",
            [OP_AND] = "$a & $b",
            [OP_OR] = "$a | $b",
            [OP_XOR] = "$a ^ $b",
            [OP_SHL] = "$a << shift($b)",
            [OP_SHR] = "$a >> shift($b)",
            [OP_SAR] = "ordered($a) >> shift($b)",
            [OP_ROTL] = "rotate($a, $b)",
            [OP_REVERSE] = "reversed($a)",
            [OP_EQ] = "$a == $b",
            [OP_NE] = "$a != $b",
            [OP_LT] = "ordered($a) < ordered($b)",
            [OP_LE] = "ordered($a) <= ordered($b)",
            [OP_SELECT] = "$a ? $b : $c",
            [OP_CONVERT] = "to_$t($a)",
            [OP_BITCAST] = "$t_of_bits(bits_of($a))",
            [OP_TABLE] = "$t_of_bits(__ldg(stream.tables + $o + clamped($a, $n)))",
            [OP_LOAD] = "$l[clamped($a, $n)]",
            [OP_STORE] = "$l[clamped($a, $n)] = $b;",
            [OP_TALLY] = "TALLY_$i(clamped($a, $n), $b);",
            [OP_IF] = "if ($a) {",
            [OP_ELSE] = "} else {",
            [OP_LOOP] = "for (u32 $v = 0; $v < $i; $v++) {",
            [OP_EXIT] = "if ($a) break;",
            [OP_END] = "}",
            [OP_FAIL] = "if ($a) return fail(stream, $b);",
        },
};

/* Functions of kernel.cu. */
static const struct {
    const char *add;
    const char *hand_in;
} cell_functions[CELL_KIND_COUNT] = {
    [CELL_COUNT] = {"add_to_count", "hand_in_counts"},
    [CELL_SUM] = {"add_to_sum", "hand_in_sums"},
    [CELL_MIN] = {"keep_extreme<false>", "hand_in_extremes<false>"},
    [CELL_MAX] = {"keep_extreme<true>", "hand_in_extremes<true>"},
};

static bool is_shared(const CardTally *card, uint32_t bank) {
    return card->starts[bank] < card->shared_words;
}

static bool is_cached(const Program *program, const CardTally *card, uint32_t bank) {
    const Bank *declared = &program->banks[bank];
    return declared->kind == CELL_COUNT && declared->length > 0 && !is_shared(card, bank);
}

static void define(GString *out, const char *name, uint32_t value) {
    g_string_append_printf(out, "#define %s %uu\n", name, value);
}

static void define_constants(GString *out, const Program *program, const CardTally *card) {
    bool needs_cache = false;
    for (uint32_t bank = 0; bank < program->bank_count; bank++) {
        needs_cache |= is_cached(program, card, bank);
    }
    define(out, "STREAM_LENGTH", program->stream_length);
    define(out, "BLOCK_THREADS", BLOCK_THREADS);
    define(out, "POLL_INTERVAL", POLL_INTERVAL);
    define(out, "SUM_DIGITS", EXACT_SUM_DIGITS);
    define(out, "SUM_OVERFLOWED", SUM_OVERFLOWED);
    define(out, "SUM_WORDS", SUM_WORDS);
    define(out, "SHARED_WORDS", card->shared_words);
    define(out, "CACHE_SLOTS", needs_cache ? CACHE_SLOTS : 1);
}

static void define_tally(GString *out, const Program *program, const CardTally *card,
                         uint32_t bank) {
    CellKind kind = program->banks[bank].kind;
    g_string_append_printf(out, "#define TALLY_%u(cell, value) ", bank);
    if (is_cached(program, card, bank)) {
        g_string_append(out, "count_through_cache(stream.tally, ");
    } else {
        g_string_append_printf(out, "%s(%s + ", cell_functions[kind].add,
                               is_shared(card, bank) ? "block_tally()" : "stream.tally");
    }
    g_string_append_printf(out, "%uu + %uu * cell, value)\n", card->starts[bank], cell_words(kind));
}

static void define_hand_in(GString *out, const Program *program, const CardTally *card) {
    g_string_append(out, "\nINLINE void hand_in_banks(u32 *tally) {\n");
    for (uint32_t bank = 0; bank < program->bank_count; bank++) {
        const Bank *declared = &program->banks[bank];
        if (is_shared(card, bank) && declared->length > 0) {
            g_string_append_printf(out, "    %s(tally, %u, %u);\n",
                                   cell_functions[declared->kind].hand_in, card->starts[bank],
                                   declared->length);
        }
    }
    g_string_append(out, "}\n");
}

char *kernel_source(const Program *program) {
    CardTally card = card_tally_of(program);
    GString *out = g_string_new(nullptr);
    define_constants(out, program, &card);
    g_string_append(out, kernel_text);
    for (uint32_t bank = 0; bank < program->bank_count; bank++) {
        define_tally(out, program, &card, bank);
    }
    define_hand_in(out, program, &card);
    g_string_append(out, "\nINLINE void run_stream(Stream &stream) {");
    source_append(out, program, &cuda);
    g_string_append(out, "}\n");
    return g_string_free(out, false);
}

size_t kernel_scratch_bytes(const Program *program) {
    return source_large_words(program, &cuda) * sizeof(uint64_t);
}
