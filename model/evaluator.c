#include "model/evaluator.h"

#include <math.h>

#include "model/evaluate.h"
#include "model/interpreter.h"

struct Evaluator {
    Program *program;
    uint64_t *memory;
    uint64_t *means; /* within the program; NULL if it reads none */
    GArray *inputs;  /* of uint32_t */
};

static void find_inputs(Evaluator *evaluator, size_t outputs) {
    const Program *program = evaluator->program;
    g_autofree bool *is_read = g_new0(bool, outputs);
    for (uint32_t at = 0; at < program->code_length; at++) {
        const Instruction *step = &program->code[at];
        const Array *table = step->op == OP_TABLE ? &program->tables[step->immediate] : nullptr;
        if (table && table->length == outputs &&
            program->table_data[table->offset] == MEAN_TO_COME) {
            evaluator->means = program->table_data + table->offset;
            is_read[MIN(program->code[step->a].immediate, outputs - 1)] = true;
        }
    }
    for (uint32_t i = 0; i < outputs; i++) {
        g_array_append_vals(evaluator->inputs, &i, is_read[i]);
    }
}

Evaluator *evaluator_new(const Layout *layout, const Formula *formula) {
    g_autoptr(Program) program = program_decode(formula->code, formula->code_size, nullptr);
    if (!program || program->bank_count != 1 || program->banks[0].length != formula->value_count) {
        return nullptr;
    }
    Evaluator *evaluator = g_new0(Evaluator, 1);
    evaluator->memory = g_new(uint64_t, interpreter_words(program));
    evaluator->inputs = g_array_new(false, false, sizeof(uint32_t));
    evaluator->program = g_steal_pointer(&program);
    find_inputs(evaluator, layout->output_count);
    return evaluator;
}

void evaluator_free(Evaluator *evaluator) {
    program_free(evaluator->program);
    g_free(evaluator->memory);
    g_array_unref(evaluator->inputs);
    g_free(evaluator);
}

const uint32_t *evaluator_inputs(const Evaluator *evaluator, size_t *count) {
    *count = evaluator->inputs->len;
    return (const uint32_t *)evaluator->inputs->data;
}

enum { MOST_POLLS = (1 << 20) / POLL_INTERVAL };

typedef struct {
    double *values;
    unsigned polls;
} Run;

static void keep_value(void *run, uint32_t bank [[maybe_unused]], uint32_t cell, uint64_t bits) {
    ((Run *)run)->values[cell] = double_of_bits(bits);
}

/* The coordinator's loop runs it, many times for each result. */
static bool has_run_too_long(void *data) {
    Run *run = data;
    return ++run->polls > MOST_POLLS;
}

bool evaluator_run(Evaluator *evaluator, const double *means, double *values) {
    for (guint i = 0; i < evaluator->inputs->len; i++) {
        uint32_t input = g_array_index(evaluator->inputs, uint32_t, i);
        evaluator->means[input] = bits_of_double(means[input]);
    }
    for (uint32_t i = 0; i < evaluator->program->banks[0].length; i++) {
        values[i] = NAN;
    }
    Interpreter interpreter = {
        .program = evaluator->program,
        .memory = evaluator->memory,
        .tally = keep_value,
        .should_stop = has_run_too_long,
        .context = &(Run){.values = values},
    };
    return interpret_stream(&interpreter, 0, 1) != STREAM_STOPPED;
}
