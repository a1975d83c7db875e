/* For an FPGA. It sends back each stream's totals, and the interpreter runs the program's end on
   them. */
#include "fpga_bridge/circuit/circuit.h"
#include "fpga_bridge/driver.h"
#include "model/evaluate.h"
#include "model/interpreter.h"
#include "model/validate.h"

/* Each result takes these instructions, in place of the loop over samples. */
enum { RESULT_INDEX, RESULT_VALUE, RESULT_STORE, STEPS_PER_RESULT };

typedef struct {
    const Program *program;
    Circuit *circuit;
    Program ending; /* shares all but its code with `program` */
    uint64_t *memory;
} Loaded;

static void add_stores(GArray *code, const Program *program, const Circuit *circuit) {
    for (uint32_t i = 0; i < circuit->states->len; i++) {
        const State *state = state_at(circuit, i);
        if (state->is_result && state->local != FAILURE_FLAG) {
            const Instruction steps[STEPS_PER_RESULT] = {
                {OP_CONSTANT, TYPE_I32, .immediate = state->element},
                {OP_CONSTANT, .type = program->locals[state->local].type},
                {OP_STORE, .a = code->len + RESULT_INDEX, .b = code->len + RESULT_VALUE,
                 .immediate = state->local},
            };
            g_array_append_vals(code, steps, STEPS_PER_RESULT);
        }
    }
}

static Program ending_of(const Program *program, const Circuit *circuit) {
    SampleLoop loop = circuit->loop;
    GArray *code = g_array_new(false, false, sizeof(Instruction));
    g_array_append_vals(code, program->code, loop.start);
    add_stores(code, program, circuit);
    uint32_t shift = code->len - (loop.end + 1);
    for (uint32_t at = loop.end + 1; at < program->code_length; at++) {
        Instruction step = program->code[at];
        uint32_t *operands[] = {&step.a, &step.b, &step.c};
        for (size_t i = 0; i < G_N_ELEMENTS(operands); i++) {
            *operands[i] += *operands[i] > loop.end ? shift : 0;
        }
        g_array_append_val(code, step);
    }
    Program ending = *program;
    ending.code_length = code->len;
    ending.code = (Instruction *)g_array_free(code, false);
    program_validate(&ending, nullptr);
    return ending;
}

static Kernel *load(const Board *board, const Program *program, GError **error) {
    g_autoptr(Circuit) circuit = circuit_trace(program, nullptr);
    uint8_t hash[BOARD_HASH_BYTES] = {};
    if (circuit) {
        circuit_hash(circuit, hash);
    }
    if (!circuit || memcmp(hash, board_greeting(board)->hash, sizeof hash) != 0) {
        error_set(error, ERROR_BAD_INPUT, "the FPGA's design was built for another model");
        return nullptr;
    }
    circuit_bound(circuit);
    Loaded loaded = {program, .ending = ending_of(program, circuit)};
    loaded.circuit = g_steal_pointer(&circuit);
    loaded.memory =
        g_new(uint64_t, MAX(interpreter_words(program), interpreter_words(&loaded.ending)));
    return g_memdup2(&loaded, sizeof loaded);
}

static uint64_t take_result(const Circuit *circuit, const State *state, const uint8_t **bytes) {
    size_t size = circuit_words(circuit, state->now) * WORD_BITS / 8;
    bool is_negative =
        gate_at(circuit->netlist, state->now)->span.low < 0 && (*bytes)[size - 1] >> 7;
    uint64_t value = is_negative ? UINT64_MAX : 0;
    memcpy(&value, *bytes, size);
    *bytes += size;
    return value;
}

/* Puts one stream's results into the ending. Returns false if a sample failed. */
static bool take_results(const Loaded *loaded, const uint8_t *bytes) {
    const Circuit *circuit = loaded->circuit;
    Instruction *steps = &loaded->ending.code[circuit->loop.start];
    for (uint32_t i = 0; i < circuit->states->len; i++) {
        const State *state = state_at(circuit, i);
        if (!state->is_result) {
            continue;
        }
        uint64_t value = take_result(circuit, state, &bytes);
        if (state->local == FAILURE_FLAG) {
            return value == 0;
        }
        steps[RESULT_VALUE].immediate = value & type_mask(steps[RESULT_VALUE].type);
        steps += STEPS_PER_RESULT;
    }
    return true;
}

static void add_to_tally(void *tally, uint32_t bank, uint32_t cell, uint64_t value) {
    tally_add(tally, bank, cell, &value, 1);
}

/* The board does not say which sample failed, so such a stream is run again here. */
static void add_stream(const Loaded *loaded, const Streams *streams, uint64_t stream,
                       const uint8_t *results, Tally *tally) {
    Interpreter interpreter = {
        .program = take_results(loaded, results) ? &loaded->ending : loaded->program,
        .memory = loaded->memory,
        .seed = streams->seed,
        .tally = add_to_tally,
        .context = tally,
    };
    if (interpret_stream(&interpreter, stream, streams->length) == STREAM_FAILED) {
        tally_fail(tally, stream * loaded->program->stream_length + interpreter.failed_sample);
    }
}

/* Lanes that have no stream in the last round run the ones that follow, which are ignored. */
static uint64_t run(Board *board, Kernel *kernel, Streams streams, Tally *tally,
                    const atomic_bool *cancel, GError **error) {
    const Loaded *loaded = (Loaded *)kernel;
    const Greeting *greeting = board_greeting(board);
    size_t stream_bytes = circuit_result_words(loaded->circuit) * WORD_BITS / 8;
    uint64_t rounds = MIN((streams.count - 1) / greeting->lanes + 1,
                          greeting->room / stream_bytes / greeting->lanes);
    const GArray *parameters = loaded->circuit->parameters;
    g_autoptr(GBytes) bytes = g_bytes_new(parameters->data, parameters->len * sizeof(int64_t));
    BoardRun request = {{0, streams.seed, streams.first, rounds, streams.length},
                        .parameters = bytes};
    memcpy(&request.order, greeting->hash, sizeof request.order.tag);

    g_autoptr(GBytes) results = board_run(board, &request, cancel, error);
    size_t size = 0;
    const uint8_t *data = results ? g_bytes_get_data(results, &size) : nullptr;
    uint64_t done = MIN(streams.count, size / stream_bytes);
    for (uint64_t i = 0; i < done && !tally_failed(tally, nullptr); i++) {
        add_stream(loaded, &streams, streams.first + i, data + i * stream_bytes, tally);
    }
    if (results && done == 0) {
        error_set(error, ERROR_FAILED, "the FPGA returned no results");
    }
    return done;
}

static void unload(Kernel *kernel) {
    g_autofree Loaded *loaded = (Loaded *)kernel;
    circuit_free(loaded->circuit);
    g_free(loaded->ending.code);
    g_free(loaded->memory);
}

const Driver circuit_driver = {.load = load, .run = run, .unload = unload};
