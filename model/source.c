#include "model/source.h"

#include "model/span.h"

enum { INDENT = 4 };

/* What the placeholders of one pattern stand for. */
typedef struct {
    char prefix; /* of $v */
    uint32_t number;
    Instruction step;
    Array array;
} Fields;

static void append_field(GString *out, const Dialect *dialect, char name, const Fields *fields) {
    const Instruction *step = &fields->step;
    switch (name) {
    case 'v':
        g_string_append_printf(out, "%c%u", fields->prefix, fields->number);
        break;
    case 'a':
        g_string_append_printf(out, "v%u", step->a);
        break;
    case 'b':
        g_string_append_printf(out, "v%u", step->b);
        break;
    case 'c':
        g_string_append_printf(out, "v%u", step->c);
        break;
    case 't':
        g_string_append(out, dialect->types[step->type]);
        break;
    case 'l':
        g_string_append_printf(out, "l%" G_GUINT64_FORMAT, step->immediate);
        break;
    case 'i':
        g_string_append_printf(out, "%" G_GUINT64_FORMAT, step->immediate);
        break;
    case 'x':
        g_string_append_printf(out, "%uu, %uu", (uint32_t)step->immediate,
                               (uint32_t)(step->immediate >> 32));
        break;
    default:
        g_string_append_printf(out, "%u",
                               name == 'n' ? fields->array.length : fields->array.offset);
    }
}

static void expand(GString *out, const Dialect *dialect, const char *pattern,
                   const Fields *fields) {
    for (const char *next = pattern; *next; next++) {
        if (*next == '$') {
            append_field(out, dialect, *++next, fields);
        } else {
            g_string_append_c(out, *next);
        }
    }
}

static void begin_line(GString *out, unsigned depth) {
    g_string_append_printf(out, "\n%*s", (int)(depth * INDENT), "");
}

/* Returns the words of the large ones. With no `out` it only counts them. */
static uint32_t declare_locals(GString *out, const Program *program, const Dialect *dialect) {
    uint32_t small_words = 0;
    uint32_t large_words = 0;
    for (uint32_t i = 0; i < program->local_count; i++) {
        const Array *local = &program->locals[i];
        bool large = local->length > 1 && small_words + local->length > dialect->most_local_words;
        Fields fields = {'l', i, {.type = local->type}, {local->type, local->length, large_words}};
        *(large ? &large_words : &small_words) += local->length;
        if (out) {
            begin_line(out, 1);
            expand(out, dialect, large ? dialect->large_local : dialect->local, &fields);
        }
    }
    return large_words;
}

uint32_t source_large_words(const Program *program, const Dialect *dialect) {
    return declare_locals(nullptr, program, dialect);
}

static Array array_of(const Program *program, const Instruction *step) {
    switch (step->op) {
    case OP_TABLE:
        return program->tables[step->immediate];
    case OP_LOAD:
    case OP_STORE:
        return program->locals[step->immediate];
    case OP_TALLY:
        return (Array){.length = program->banks[step->immediate].length};
    default:
        return (Array){};
    }
}

void source_append(GString *out, const Program *program, const Dialect *dialect) {
    declare_locals(out, program, dialect);
    unsigned depth = 1;
    for (uint32_t at = 0; at < program->code_length; at++) {
        const Instruction *step = &program->code[at];
        Fields fields = {'v', at, *step, array_of(program, step)};
        bool is_expression = step->type != TYPE_NONE && step->op != OP_LOOP;
        depth -= step->op == OP_ELSE || step->op == OP_END;
        begin_line(out, depth);
        expand(out, dialect, is_expression ? dialect->definition : "", &fields);
        expand(out, dialect, dialect->patterns[step->op], &fields);
        g_string_append(out, is_expression ? ";" : "");
        depth += step->op == OP_IF || step->op == OP_ELSE || step->op == OP_LOOP;

        if (step->op == OP_LOOP && is_long_loop(program, at)) {
            fields.step.immediate = step->partner - at;
            begin_line(out, depth);
            expand(out, dialect, dialect->poll, &fields);
        }
    }
    g_string_append_c(out, '\n');
}
