/* Runs a program on wires in place of values: the seeding, and then one turn of the loop over
   samples. Inner loops are unrolled, and both sides of a branch are built. */
#include "fpga_bridge/circuit/circuit.h"
#include "model/evaluate.h"
#include "model/ops.h"

enum { MOST_GATES = 20000, MOST_STEPS = 1 << 22, MOST_ARRAY_WORDS = 4096 };

typedef struct {
    const Program *program;
    Circuit *circuit;
    Netlist *netlist;
    Wire *values; /* by instruction; an i32 is extended by its sign */
    Wire *memory; /* all the locals' elements */
    Wire failed;
    uint32_t steps;
    const char *refusal;
} Tracer;

static Wire constant(const Tracer *t, Type type, uint64_t bits) {
    return gate_constant(t->netlist, signed_of_bits(type, bits));
}

static Wire inverse(const Tracer *t, Wire truth) {
    return gate_with_constant(t->netlist, OP_XOR, truth, 1);
}

static Wire impossible(const Tracer *t) {
    return gate_source(t->netlist, GATE_IMPOSSIBLE, 0, WHOLE_SPAN);
}

static Wire shifted_by_constant(const Tracer *t, Op op, Type type, Wire a, unsigned count) {
    Netlist *netlist = t->netlist;
    if (type == TYPE_I64 || op == OP_SAR) {
        return gate_with_constant(netlist, op, a, count);
    }
    Wire low = gate_with_constant(netlist, OP_AND, a, UINT32_MAX);
    if (op == OP_ROTL) {
        low = gate_of(netlist, GATE_JOIN, low, low, gate_constant(netlist, 32));
        op = OP_SHR;
        count = 32 - count;
    }
    return gate_of(netlist, GATE_WRAP, gate_with_constant(netlist, op, low, count), 0, 0);
}

static Wire bit_of(const Tracer *t, Wire number, unsigned place) {
    Wire shifted = gate_with_constant(t->netlist, OP_SAR, number, place);
    return gate_with_constant(t->netlist, OP_AND, shifted, 1);
}

static Wire shifted(const Tracer *t, Op op, Type type, Wire a, Wire count) {
    if (gate_is_constant(t->netlist, count)) {
        unsigned places = gate_at(t->netlist, count)->value & (type_width(type) - 1);
        return shifted_by_constant(t, op, type, a, places);
    }
    for (unsigned place = 0; 1U << place < type_width(type); place++) {
        Wire moved = shifted_by_constant(t, op, type, a, 1U << place);
        a = gate_of(t->netlist, OP_SELECT, bit_of(t, count, place), moved, a);
    }
    return a;
}

static Wire integer_arithmetic(const Tracer *t, const Instruction *step, const Wire *in) {
    Wire result = in[0];
    switch (step->op) {
    case OP_NE:
        return inverse(t, gate_binary(t->netlist, OP_EQ, in[0], in[1]));
    case OP_LE:
        return inverse(t, gate_binary(t->netlist, OP_LT, in[1], in[0]));
    case OP_SHL:
    case OP_SHR:
    case OP_SAR:
    case OP_ROTL:
        return shifted(t, step->op, step->type, in[0], in[1]);
    case OP_REVERSE:
        return impossible(t);
    case OP_CONVERT:
    case OP_BITCAST:
        break;
    default:
        result = gate_of(t->netlist, step->op, in[0], in[1], in[2]);
    }
    return step->type == TYPE_I32 ? gate_of(t->netlist, GATE_WRAP, result, 0, 0) : result;
}

static Wire arithmetic(const Tracer *t, const Instruction *step) {
    const Instruction *code = t->program->code;
    Wire in[3] = {};
    uint64_t bits[3] = {};
    bool is_known = true;
    for (unsigned i = 0; i < MIN(op_info[step->op].operands, 3); i++) {
        in[i] = t->values[operand_of(step, i)];
        bits[i] = gate_at(t->netlist, in[i])->value & type_mask(code[operand_of(step, i)].type);
        is_known &= gate_is_constant(t->netlist, in[i]);
    }
    Type first = code[step->a].type;
    if (is_known) {
        return constant(t, step->type,
                        evaluate(step->op, step->type, first, bits[0], bits[1], bits[2]));
    }
    return is_float(step->type) || is_float(first) ? impossible(t)
                                                   : integer_arithmetic(t, step, in);
}

/* An index that is out of range means the last element. */
static Wire picks(const Tracer *t, Wire index, uint32_t element, uint32_t length) {
    if (element + 1 < length) {
        return gate_with_constant(t->netlist, OP_EQ, index, element);
    }
    Wire negative = gate_with_constant(t->netlist, OP_LT, index, 0);
    Wire earlier = gate_with_constant(t->netlist, OP_LT, index, element);
    return gate_binary(t->netlist, OP_OR, negative, inverse(t, earlier));
}

static Wire element_at(const Tracer *t, const Instruction *step, uint32_t place) {
    return step->op == OP_TABLE ? constant(t, step->type, t->program->table_data[place])
                                : t->memory[place];
}

/* A tree, by the index's bits, over so many elements from `first`. */
static Wire chosen(const Tracer *t, const Instruction *step, uint32_t first, uint32_t count) {
    if (count == 1) {
        return element_at(t, step, first);
    }
    unsigned place = g_bit_storage(count - 1) - 1;
    uint32_t half = 1U << place;
    Wire low = chosen(t, step, first, half);
    Wire high = chosen(t, step, first + half, count - half);
    return gate_of(t->netlist, OP_SELECT, bit_of(t, t->values[step->a], place), high, low);
}

static Wire load(Tracer *t, const Instruction *step) {
    const Program *program = t->program;
    Array array = (step->op == OP_TABLE ? program->tables : program->locals)[step->immediate];
    Wire index = t->values[step->a];
    uint32_t last = array.length - 1;
    if (gate_is_constant(t->netlist, index) || last == 0) {
        uint32_t element = gate_at(t->netlist, index)->value;
        return element_at(t, step, array.offset + MIN(element, last));
    }
    t->steps += array.length;
    Wire earlier = chosen(t, step, array.offset, last);
    return gate_of(t->netlist, OP_SELECT, picks(t, index, last, array.length),
                   element_at(t, step, array.offset + last), earlier);
}

static void store(Tracer *t, const Instruction *step, Wire when) {
    Array array = t->program->locals[step->immediate];
    t->steps += array.length;
    for (uint32_t i = 0; i < array.length; i++) {
        Wire *element = &t->memory[array.offset + i];
        Wire is_meant = picks(t, t->values[step->a], i, array.length);
        *element = gate_of(t->netlist, OP_SELECT, gate_binary(t->netlist, OP_AND, when, is_meant),
                           t->values[step->b], *element);
    }
}

static bool trace_block(Tracer *t, uint32_t first, uint32_t end, Wire when);

static void trace_branch(Tracer *t, uint32_t at, Wire condition, Wire when) {
    Wire both = gate_binary(t->netlist, OP_AND, when, condition);
    if (both != 0) {
        trace_block(t, at + 1, t->program->code[at].partner, both);
    }
}

/* These two give the position of their OP_END. */
static uint32_t trace_if(Tracer *t, uint32_t at, Wire when) {
    const Instruction *code = t->program->code;
    Wire condition = t->values[code[at].a];
    trace_branch(t, at, condition, when);
    at = code[at].partner;
    if (code[at].op == OP_END) {
        return at;
    }
    trace_branch(t, at, inverse(t, condition), when);
    return code[at].partner;
}

static uint32_t trace_loop(Tracer *t, uint32_t at, Wire when) {
    const Instruction *loop = &t->program->code[at];
    bool goes_on = true;
    for (uint64_t turn = 0; turn < loop->immediate && goes_on; turn++) {
        t->values[at] = constant(t, TYPE_I32, turn);
        goes_on = trace_block(t, at + 1, loop->partner, when);
    }
    return loop->partner;
}

static Wire source(const Tracer *t, const Instruction *step) {
    Netlist *netlist = t->netlist;
    switch (step->op) {
    case OP_CONSTANT:
        return constant(t, step->type, step->immediate);
    case OP_SEED:
        return gate_source(netlist, GATE_INPUT, INPUT_SEED, WHOLE_SPAN);
    case OP_STREAM: {
        Wire first = gate_source(netlist, GATE_INPUT, INPUT_FIRST_STREAM, WHOLE_SPAN);
        Wire offset = gate_source(netlist, GATE_INPUT, INPUT_OFFSET, (Span){0, UINT16_MAX});
        return gate_binary(netlist, OP_ADD, first, offset);
    }
    default:
        return impossible(t);
    }
}

static bool leaves_loop(Tracer *t, uint32_t at) {
    Wire condition = t->values[t->program->code[at].a];
    if (at == t->circuit->loop.exit) {
        return false; /* the engine counts the samples */
    }
    if (!gate_is_constant(t->netlist, condition)) {
        t->refusal = "the length of one of its loops depends on a draw";
    }
    return condition != 0;
}

/* Returns false if it has left its loop, or given up. */
static bool trace_block(Tracer *t, uint32_t first, uint32_t end, Wire when) {
    for (uint32_t at = first; at < end && !t->refusal; at++) {
        const Instruction *step = &t->program->code[at];
        if (++t->steps > MOST_STEPS || netlist_size(t->netlist) > MOST_GATES) {
            t->refusal = "written out, it has more than 20,000 operations";
        } else if (step->op <= OP_LENGTH) {
            t->values[at] = source(t, step);
        } else if (is_arithmetic(step->op)) {
            t->values[at] = arithmetic(t, step);
        } else if (step->op == OP_TABLE || step->op == OP_LOAD) {
            t->values[at] = load(t, step);
        } else if (step->op == OP_STORE) {
            store(t, step, when);
        } else if (step->op == OP_IF) {
            at = trace_if(t, at, when);
        } else if (step->op == OP_LOOP) {
            at = trace_loop(t, at, when);
        } else if (step->op == OP_FAIL) {
            Wire fails = gate_binary(t->netlist, OP_AND, when, t->values[step->a]);
            t->failed = gate_binary(t->netlist, OP_OR, t->failed, fails);
        } else if (step->op != OP_EXIT) {
            t->refusal = "it records single samples, for quantiles, a histogram or an image";
        } else if (leaves_loop(t, at)) {
            return false;
        }
    }
    return !t->refusal;
}

static bool is_accessed(const Program *program, Op op, uint32_t local, uint32_t first,
                        uint32_t end) {
    for (uint32_t at = first; at < end; at++) {
        if (program->code[at].op == op && program->code[at].immediate == local) {
            return true;
        }
    }
    return false;
}

static Span span_of_type(Type type) {
    if (type == TYPE_BOOL) {
        return (Span){0, 1};
    }
    return type == TYPE_I32 ? NARROW_SPAN : WHOLE_SPAN;
}

static Wire add_state(const Tracer *t, State state, Type type) {
    state.now = gate_source(t->netlist, GATE_STATE, t->circuit->states->len, span_of_type(type));
    g_array_append_val(t->circuit->states, state);
    return state.now;
}

static Wire add_parameter(const Tracer *t, Wire initial) {
    GArray *parameters = t->circuit->parameters;
    if (!gate_is_constant(t->netlist, initial) || parameters->len == MOST_PARAMETERS) {
        return initial;
    }
    int64_t number = INPUT_FIRST_PARAMETER + parameters->len;
    g_array_append_val(parameters, gate_at(t->netlist, initial)->value);
    return gate_source(t->netlist, GATE_INPUT, number, NARROW_SPAN);
}

/* A local that the loop changes is state. One of i32 that it only reads holds parameters: the
   compiler keeps there what depends on the seed. */
static void open_local(const Tracer *t, uint32_t local) {
    const Program *program = t->program;
    SampleLoop loop = t->circuit->loop;
    Array array = program->locals[local];
    bool changes = is_accessed(program, OP_STORE, local, loop.start, loop.end);
    bool is_result = is_accessed(program, OP_LOAD, local, loop.end, program->code_length);
    for (uint32_t i = 0; i < array.length; i++) {
        Wire *element = &t->memory[array.offset + i];
        if (changes) {
            State state = {.initial = *element, .local = local, .element = i, is_result};
            *element = add_state(t, state, array.type);
        } else if (array.type == TYPE_I32) {
            *element = add_parameter(t, *element);
        }
    }
}

/* In the order of the loop's own code, on which the rest of the program has no say. */
static void open_locals(const Tracer *t) {
    g_autofree bool *opened = g_new0(bool, t->program->local_count);
    for (uint32_t at = t->circuit->loop.start; at < t->circuit->loop.end; at++) {
        const Instruction *step = &t->program->code[at];
        if ((step->op == OP_LOAD || step->op == OP_STORE) && !opened[step->immediate]) {
            opened[step->immediate] = true;
            open_local(t, step->immediate);
        }
    }
}

static void close_states(const Tracer *t) {
    for (uint32_t i = 0; i < t->circuit->states->len; i++) {
        State *state = state_at(t->circuit, i);
        state->next = state->local == FAILURE_FLAG
                          ? t->failed
                          : t->memory[t->program->locals[state->local].offset + state->element];
        state->is_result &= state->next != state->now;
    }
}

static const char *fault_in(const Circuit *circuit) {
    g_autofree bool *live = circuit_live_gates(circuit);
    for (Wire wire = 0; wire < netlist_size(circuit->netlist); wire++) {
        const Gate *gate = gate_at(circuit->netlist, wire);
        if (live[wire] && gate->kind == GATE_IMPOSSIBLE) {
            return "its samples need floating point";
        }
        if (live[wire] && gate->kind == GATE_STATE &&
            !gate_at(circuit->netlist, state_at(circuit, gate->value)->initial)->is_preset) {
            return "its sampler is too costly to start";
        }
    }
    return circuit_result_words(circuit) == 0 ? "no output depends on a draw" : nullptr;
}

static const char *trace(const Program *program, Circuit *circuit) {
    if (!sample_loop_find(program, &circuit->loop)) {
        return "it is not one loop over samples in the arithmetic `fixed`";
    }
    if (program->local_words > MOST_ARRAY_WORDS || program->table_words > MOST_ARRAY_WORDS) {
        return "its arrays have more than 4,096 elements";
    }
    g_autofree Wire *values = g_new0(Wire, program->code_length);
    g_autofree Wire *memory = g_new0(Wire, program->local_words);
    Tracer t = {program, circuit, circuit->netlist, .values = values, .memory = memory};
    Wire always = gate_constant(t.netlist, 1);
    trace_block(&t, 0, circuit->loop.start, always);

    open_locals(&t);
    t.failed = add_state(&t, (State){.local = FAILURE_FLAG, .is_result = true}, TYPE_BOOL);
    Span turns = {0, MAX(program->stream_length - 1, 1)};
    values[circuit->loop.start] = gate_source(t.netlist, GATE_TURN, 0, turns);
    trace_block(&t, circuit->loop.start + 1, circuit->loop.end, always);
    close_states(&t);
    return t.refusal ?: fault_in(circuit);
}

Circuit *circuit_trace(const Program *program, GError **error) {
    g_autoptr(Circuit) circuit = circuit_new(program->stream_length);
    const char *refusal = trace(program, circuit);
    if (refusal) {
        error_set(error, ERROR_BAD_INPUT, "the job makes no circuit: %s", refusal);
        return nullptr;
    }
    return g_steal_pointer(&circuit);
}
