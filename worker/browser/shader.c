#include "worker/browser/shader.h"

#include "model/evaluate.h"
#include "model/source.h"

enum { MOST_COUNTS = 15, MOST_WORDS = 512, MOST_INSTRUCTIONS = 20000 };

static const char shader_text[] = {
#embed "shader.glsl" suffix(, 0)
};

static const Dialect glsl = {
    .types = {[TYPE_BOOL] = "bool", "uint", "uvec2"},
    .definition = "$t $v = ",
    .local = "$t $v[$n]; for (int i = 0; i < $n; i++) $v[i] = $t(0);",
    .most_local_words = MOST_WORDS,
    .poll = "",
    .patterns =
        {
            [OP_CONSTANT] = "to_$t(uvec2($x))",
            [OP_SEED] = "seed",
            [OP_STREAM] = "stream",
            [OP_LENGTH] = "stream_length",
            [OP_ADD] = "add($a, $b)",
            [OP_SUB] = "subtract($a, $b)",
            [OP_MUL] = "multiply($a, $b)",
            [OP_MIN] = "less($a, $b) ? $a : $b",
            [OP_MAX] = "less($b, $a) ? $a : $b",
            [OP_AND] = "both($a, $b)",
            [OP_OR] = "either($a, $b)",
            [OP_XOR] = "differing($a, $b)",
            [OP_SHL] = "left($a, shift($b))",
            [OP_SHR] = "right($a, shift($b))",
            [OP_SAR] = "right_signed($a, shift($b))",
            [OP_ROTL] = "rotate($a, shift($b))",
            [OP_REVERSE] = "reversed($a)",
            [OP_EQ] = "$a == $b",
            [OP_NE] = "$a != $b",
            [OP_LT] = "less($a, $b)",
            [OP_LE] = "!less($b, $a)",
            [OP_SELECT] = "$a ? $b : $c",
            [OP_CONVERT] = "to_$t($a)",
            [OP_BITCAST] = "$a",
            [OP_TABLE] = "to_$t(tables[$ou + min($a, $nu - 1u)])",
            [OP_LOAD] = "$l[min($a, $nu - 1u)]",
            [OP_STORE] = "$l[min($a, $nu - 1u)] = $b;",
            [OP_TALLY] = "count(BANK_$i + min($a, $nu - 1u), $b);",
            [OP_IF] = "if ($a) {",
            [OP_ELSE] = "} else {",
            [OP_LOOP] = "for (uint $v = 0u; $v < $iu; $v++) {",
            [OP_EXIT] = "if ($a) break;",
            [OP_END] = "}",
            [OP_FAIL] = "if ($a) { fail($b); return; }",
        },
};

static bool suits(const Program *program) {
    bool fits = program->local_words <= MOST_WORDS && program->table_words <= MOST_WORDS &&
                program->code_length <= MOST_INSTRUCTIONS;
    for (uint32_t at = 0; at < program->code_length; at++) {
        fits &= !is_float(program->code[at].type);
    }
    for (uint32_t i = 0; i < program->local_count; i++) {
        fits &= !is_float(program->locals[i].type);
    }
    uint64_t counts = 0;
    for (uint32_t bank = 0; bank < program->bank_count; bank++) {
        fits &= program->banks[bank].kind == CELL_COUNT || program->banks[bank].length == 0;
        counts += program->banks[bank].length;
    }
    return fits && counts <= MOST_COUNTS;
}

/* Gives the number of targets. */
static uint32_t define_banks(GString *out, const Program *program) {
    uint32_t words = 1;
    for (uint32_t bank = 0; bank < program->bank_count; bank++) {
        g_string_append_printf(out, "#define BANK_%u %uu\n", bank, words);
        words += program->banks[bank].length;
    }
    uint32_t targets = (words + 1) / 2;
    g_string_append_printf(out, "#define TARGETS %u\n", targets);
    return targets;
}

static void define_tables(GString *out, const Program *program) {
    g_string_append(out, "const uvec2 tables[] = uvec2[](");
    for (uint32_t i = 0; i < program->table_words; i++) {
        uint64_t word = program->table_data[i];
        g_string_append_printf(out, "uvec2(%uu, %uu), ", (uint32_t)word, (uint32_t)(word >> 32));
    }
    g_string_append(out, "uvec2(0));\n");
}

/* A shader may index its targets only by constants. */
static void define_hand_in(GString *out, uint32_t targets) {
    g_string_append(out, "\nvoid hand_in() {\n");
    for (uint32_t i = 0; i < targets; i++) {
        g_string_append_printf(out, "    targets[%u] = uvec4(words[%u], words[%u]);\n", i, 2 * i,
                               2 * i + 1);
    }
    g_string_append(out, "}\n");
}

json_t *shader_package(const Program *program) {
    if (!suits(program)) {
        return nullptr;
    }
    g_autoptr(GString) out = g_string_new("#version 300 es\n");
    uint32_t targets = define_banks(out, program);
    g_string_append(out, shader_text);
    define_tables(out, program);
    define_hand_in(out, targets);
    g_string_append(out, "\nvoid run_stream() {");
    source_append(out, program, &glsl);
    g_string_append(out, "}\n");
    return json_pack("{ss si}", "source", out->str, "targets", (int)targets);
}
