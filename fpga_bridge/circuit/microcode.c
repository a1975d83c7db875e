#include "fpga_bridge/circuit/microcode.h"

/* These are as in rtl/ulam_setter.v. */
typedef enum {
    DO_NOTHING,
    DO_CONSTANT,
    DO_INPUT,
    DO_ADD,
    DO_ADD_CARRY,
    DO_SUBTRACT,
    DO_SUBTRACT_BORROW,
    DO_AND,
    DO_OR,
    DO_XOR,
    DO_FUNNEL,
    DO_EMIT,
} Action;

enum { REGISTERS = 256, LATENCY = 4, WORDS = 64 / WORD_BITS };

/* A step's position stands for the word that it makes. Step 0 makes zero. */
typedef struct {
    Action action;
    unsigned immediate;
    uint32_t a;
    uint32_t b;
    uint32_t last_read;
    uint8_t home; /* its register */
} Step;

typedef struct {
    uint32_t words[WORDS];
} Number;

typedef struct {
    const Netlist *netlist;
    GArray *steps;
    Number *numbers; /* by wire */
} Coder;

static Step *step_at(const Coder *c, uint32_t position) {
    return &g_array_index(c->steps, Step, position);
}

static bool reads_registers(Action action) {
    return action > DO_INPUT;
}

static uint32_t add_step(const Coder *c, Action action, unsigned immediate, uint32_t a,
                         uint32_t b) {
    if (reads_registers(action)) {
        g_array_set_size(c->steps, MAX(c->steps->len, MAX(a, b) + LATENCY));
        step_at(c, a)->last_read = step_at(c, b)->last_read = c->steps->len;
    }
    g_array_append_vals(c->steps, &(Step){action, immediate, .a = a, .b = b}, 1);
    return c->steps->len - 1;
}

static Number number_of(const Coder *c, Wire wire) {
    const Gate *gate = gate_at(c->netlist, wire);
    Number number = c->numbers[wire];
    for (unsigned i = 0; i < WORDS && gate->kind == OP_CONSTANT; i++) {
        uint16_t word = gate->value >> i * WORD_BITS;
        number.words[i] = word ? add_step(c, DO_CONSTANT, word, 0, 0) : 0;
    }
    return number;
}

/* `place` may lie a whole number to either side. */
static uint32_t word_at(const Number *number, int place, bool wraps) {
    return wraps || (place >= 0 && place < WORDS) ? number->words[(place + WORDS) % WORDS] : 0;
}

static Number shifted(const Coder *c, const Gate *gate) {
    int count = (int)gate_at(c->netlist, gate->in[1])->value;
    int rightwards = 64 + (gate->kind == OP_SHR ? count : -count);
    Number a = c->numbers[gate->in[0]];
    Number result;
    for (int i = 0; i < WORDS; i++) {
        int place = i + rightwards / WORD_BITS - WORDS;
        uint32_t low = word_at(&a, place, gate->kind == OP_ROTL);
        uint32_t high = word_at(&a, place + 1, gate->kind == OP_ROTL);
        unsigned bits = rightwards % WORD_BITS;
        result.words[i] = bits ? add_step(c, DO_FUNNEL, bits, high, low) : low;
    }
    return result;
}

static Number computed(const Coder *c, const Gate *gate) {
    static const Action first[OP_COUNT] = {[OP_ADD] = DO_ADD,
                                           [OP_SUB] = DO_SUBTRACT,
                                           [OP_AND] = DO_AND,
                                           [OP_OR] = DO_OR,
                                           [OP_XOR] = DO_XOR};
    if (gate->kind != GATE_INPUT && first[gate->kind] == DO_NOTHING) {
        return shifted(c, gate);
    }
    Number a = number_of(c, gate->in[0]);
    Number b = number_of(c, gate->in[1]);
    Number result;
    for (unsigned i = 0; i < WORDS; i++) {
        bool carries = i > 0 && gate->kind <= OP_SUB;
        result.words[i] = gate->kind == GATE_INPUT
                              ? add_step(c, DO_INPUT, gate->value * WORDS + i, 0, 0)
                              : add_step(c, first[gate->kind] + carries, 0, a.words[i], b.words[i]);
    }
    return result;
}

static bool find_homes(const Coder *c) {
    uint32_t taken_until[REGISTERS] = {};
    for (uint32_t position = 0; position < c->steps->len; position++) {
        unsigned home = 0;
        while (home < REGISTERS && taken_until[home] > position) {
            home++;
        }
        if (home == REGISTERS) {
            return false;
        }
        step_at(c, position)->home = home;
        taken_until[home] = step_at(c, position)->last_read;
    }
    return true;
}

static uint32_t encoded(const Coder *c, const Step *step) {
    uint32_t head = (uint32_t)step->action << 28 | step->home << 16;
    if (!reads_registers(step->action)) {
        return head | step->immediate;
    }
    return head | step->immediate << 24 | step_at(c, step->a)->home << 8 |
           step_at(c, step->b)->home;
}

bool microcode_of(const Pipeline *pipeline, Microcode *microcode, GError **error) {
    const Circuit *circuit = pipeline->circuit;
    g_autofree Number *numbers = g_new0(Number, netlist_size(circuit->netlist));
    g_autoptr(GArray) steps = g_array_new(false, true, sizeof(Step));
    Coder c = {circuit->netlist, steps, numbers};
    add_step(&c, DO_CONSTANT, 0, 0, 0);
    for (Wire wire = 0; wire < netlist_size(c.netlist); wire++) {
        const Gate *gate = gate_at(c.netlist, wire);
        if (pipeline->live[wire] && gate->is_preset && gate->kind != OP_CONSTANT) {
            numbers[wire] = computed(&c, gate);
        }
    }
    microcode->prepare_steps = steps->len;
    add_step(&c, DO_NOTHING, 0, 0, 0); /* so that neither part is empty */
    for (guint i = 0; i < pipeline->settings->len; i++) {
        Setting setting = g_array_index(pipeline->settings, Setting, i);
        for (unsigned word = 0; word < circuit_words(circuit, setting.target); word++) {
            add_step(&c, DO_EMIT, 0, numbers[setting.value].words[word], 0);
        }
    }
    if (!find_homes(&c)) {
        return error_set(error, ERROR_BAD_INPUT,
                         "the job makes no circuit: a stream starts with more than 512 bytes of "
                         "state");
    }
    microcode->steps = g_array_new(false, false, sizeof(uint32_t));
    for (uint32_t position = 0; position < steps->len; position++) {
        g_array_append_vals(microcode->steps, &(uint32_t){encoded(&c, step_at(&c, position))}, 1);
    }
    return true;
}

void microcode_clear(Microcode *microcode) {
    g_clear_pointer(&microcode->steps, g_array_unref);
}
