/* Cuts wide sums and comparisons in two, and products into a tree of sums, so that registers can
   stand between the pieces. */
#include "fpga_bridge/circuit/circuit.h"

enum {
    WIDEST_CARRY = 48,
    LIMB_BITS = 15,         /* with a sign, what a hard multiplier takes */
    WIDEST_SOFT_FACTOR = 4, /* which is not worth one */
};

typedef struct {
    Netlist *netlist;
    unsigned multipliers; /* that are left */
} Mapper;

/* wire * 2^shift, to be added or subtracted. */
typedef struct {
    Wire wire;
    unsigned shift;
    bool negative;
} Term;

static unsigned signed_bits(const Mapper *m, Wire wire) {
    return span_signed_bits(gate_at(m->netlist, wire)->span);
}

static Wire low_bits(const Mapper *m, Wire wire, unsigned count) {
    return gate_with_constant(m->netlist, OP_AND, wire, (int64_t)((UINT64_C(1) << count) - 1));
}

static Wire high_bits(const Mapper *m, Wire wire, unsigned dropped) {
    return gate_with_constant(m->netlist, OP_SAR, wire, dropped);
}

static Wire joined(const Mapper *m, Wire high, Wire low, unsigned shift) {
    return gate_of(m->netlist, GATE_JOIN, high, low, gate_constant(m->netlist, shift));
}

static bool are_preset(const Mapper *m, Wire a, Wire b) {
    return gate_at(m->netlist, a)->is_preset && gate_at(m->netlist, b)->is_preset;
}

/* Where to cut an operation on the two, or 0 if it needs no cut. */
static unsigned cut_for(const Mapper *m, Wire a, Wire b) {
    unsigned bits = MAX(signed_bits(m, a), signed_bits(m, b));
    return bits > WIDEST_CARRY ? bits / 2 : 0;
}

/* The low half's carry or borrow enters the high half as a bit below its operands. */
static Wire sum(const Mapper *m, Op op, Wire a, Wire b) {
    unsigned cut = cut_for(m, a, b);
    if (cut == 0 || b == 0 || are_preset(m, a, b)) {
        return gate_binary(m->netlist, op, a, b);
    }
    Wire low = gate_binary(m->netlist, op, low_bits(m, a, cut), low_bits(m, b, cut));
    Wire carry = low_bits(m, high_bits(m, low, cut), 1);
    Wire left = joined(m, high_bits(m, a, cut), gate_constant(m->netlist, op == OP_ADD), 1);
    Wire high = gate_binary(m->netlist, op, left, joined(m, high_bits(m, b, cut), carry, 1));
    return joined(m, high_bits(m, high, 1), low_bits(m, low, cut), cut);
}

static Wire is_less(const Mapper *m, Wire a, Wire b) {
    unsigned cut = cut_for(m, a, b);
    if (cut == 0) {
        return gate_binary(m->netlist, OP_LT, a, b);
    }
    Wire borrow = gate_binary(m->netlist, OP_LT, low_bits(m, a, cut), low_bits(m, b, cut));
    return gate_binary(m->netlist, OP_LT, joined(m, high_bits(m, a, cut), 0, 1),
                       joined(m, high_bits(m, b, cut), borrow, 1));
}

/* `low` has the lesser shift. Its bits below the other term need no adder. */
static Term merged(const Mapper *m, Term low, Term high) {
    unsigned gap = high.shift - low.shift;
    Op op = low.negative == high.negative ? OP_ADD : OP_SUB;
    if (are_preset(m, low.wire, high.wire)) {
        low.wire = sum(m, op, low.wire, gate_with_constant(m->netlist, OP_SHL, high.wire, gap));
    } else {
        Wire upper = sum(m, op, high_bits(m, low.wire, gap), high.wire);
        low.wire = joined(m, upper, low_bits(m, low.wire, gap), gap);
    }
    return low;
}

static Term tree_of(const Mapper *m, const Term *terms, unsigned count) {
    if (count == 1) {
        return terms[0];
    }
    Term low = tree_of(m, terms, count / 2);
    return merged(m, low, tree_of(m, terms + count / 2, count - count / 2));
}

static int by_shift(const void *a, const void *b) {
    return (int)((const Term *)a)->shift - (int)((const Term *)b)->shift;
}

static void add_term(GArray *terms, Term term) {
    g_array_append_vals(terms, &term, term.shift < 64 && term.wire != 0);
}

static Wire total_of(const Mapper *m, GArray *terms) {
    if (terms->len == 0) {
        return 0;
    }
    g_array_sort(terms, by_shift);
    Term total = tree_of(m, (const Term *)terms->data, terms->len);
    Wire wire = total.negative ? sum(m, OP_SUB, 0, total.wire) : total.wire;
    return gate_with_constant(m->netlist, OP_SHL, wire, total.shift);
}

/* With digits of -1, 0 and 1, no two neighbours of which are set. */
static void add_constant_multiple(GArray *terms, Wire a, uint64_t factor) {
    for (unsigned shift = 0; factor != 0; shift++, factor /= 2) {
        if (factor % 2 == 1) {
            bool negative = factor % 4 == 3;
            add_term(terms, (Term){a, shift, negative});
            factor += negative;
        }
    }
}

/* A row for each bit of b. */
static void add_rows(const Mapper *m, GArray *terms, Wire a, Wire b, unsigned shift) {
    Span span = gate_at(m->netlist, b)->span;
    for (unsigned place = 0; place < span_bits(span); place++) {
        Wire bit = low_bits(m, high_bits(m, b, place), 1);
        bool is_sign = span.low < 0 && place + 1 == span_bits(span);
        add_term(terms, (Term){gate_of(m->netlist, OP_SELECT, bit, a, 0), shift + place, is_sign});
    }
}

static void add_limb_product(Mapper *m, GArray *terms, Wire a, Wire b, unsigned shift) {
    Wire narrow = signed_bits(m, a) < signed_bits(m, b) ? a : b;
    if (m->multipliers > 0 && signed_bits(m, narrow) > WIDEST_SOFT_FACTOR && shift < 64) {
        m->multipliers--;
        add_term(terms, (Term){gate_binary(m->netlist, OP_MUL, a, b), .shift = shift});
    } else {
        add_rows(m, terms, narrow == a ? b : a, narrow, shift);
    }
}

static unsigned limb_count(const Mapper *m, Wire wire) {
    return MAX((signed_bits(m, wire) + LIMB_BITS - 2) / LIMB_BITS, 1);
}

/* The last has the sign. */
static Wire limb_of(const Mapper *m, Wire wire, unsigned number) {
    Wire rest = high_bits(m, wire, number * LIMB_BITS);
    return number + 1 < limb_count(m, wire) ? low_bits(m, rest, LIMB_BITS) : rest;
}

static Wire product(Mapper *m, Wire a, Wire b) {
    g_autoptr(GArray) terms = g_array_new(false, false, sizeof(Term));
    if (gate_is_constant(m->netlist, b)) {
        add_constant_multiple(terms, a, gate_at(m->netlist, b)->value);
        return total_of(m, terms);
    }
    for (unsigned i = 0; i < limb_count(m, a); i++) {
        /* A square has each mixed product twice. */
        for (unsigned j = a == b ? i : 0; j < limb_count(m, b); j++) {
            unsigned shift = (i + j) * LIMB_BITS + (a == b && i != j);
            Wire limb = limb_of(m, a, i);
            add_limb_product(m, terms, limb, limb_of(m, b, j), shift);
        }
    }
    return total_of(m, terms);
}

static Wire mapped(Mapper *m, GateKind kind, Wire a, Wire b, Wire c) {
    switch (kind) {
    case OP_ADD:
    case OP_SUB:
        return sum(m, kind, a, b);
    case OP_MUL:
        return product(m, a, b);
    case OP_LT:
        return is_less(m, a, b);
    case OP_MIN:
        return gate_of(m->netlist, OP_SELECT, is_less(m, a, b), a, b);
    case OP_MAX:
        return gate_of(m->netlist, OP_SELECT, is_less(m, a, b), b, a);
    default:
        return gate_of(m->netlist, kind, a, b, c);
    }
}

/* The whole has a narrower span than its pieces would give. */
static Wire map_gate(Mapper *m, const Gate *gate, const Wire *twins) {
    if (!gate_has_inputs(gate)) {
        return gate_source(m->netlist, gate->kind, gate->value, gate->span);
    }
    Wire in[3];
    Span spans[3];
    for (int i = 0; i < 3; i++) {
        in[i] = twins[gate->in[i]];
        spans[i] = gate_at(m->netlist, in[i])->span;
    }
    Wire twin = mapped(m, gate->kind, in[0], in[1], in[2]);
    Gate *made = gate_at(m->netlist, twin);
    if (gate_has_inputs(made)) {
        Span whole = span_of_gate(gate->kind, spans);
        made->span = (Span){MAX(made->span.low, whole.low), MIN(made->span.high, whole.high)};
    }
    return twin;
}

Circuit *circuit_map(const Circuit *circuit, unsigned multipliers) {
    Circuit *twin = circuit_new(circuit->stream_length);
    g_array_append_vals(twin->parameters, circuit->parameters->data, circuit->parameters->len);
    Mapper m = {twin->netlist, multipliers};
    g_autofree bool *live = circuit_live_gates(circuit);
    g_autofree Wire *twins = g_new0(Wire, netlist_size(circuit->netlist));
    for (Wire wire = 0; wire < netlist_size(circuit->netlist); wire++) {
        twins[wire] = live[wire] ? map_gate(&m, gate_at(circuit->netlist, wire), twins) : 0;
    }
    for (uint32_t i = 0; i < circuit->states->len; i++) {
        State state = *state_at(circuit, i);
        state.now = twins[state.now];
        state.initial = twins[state.initial];
        state.next = twins[state.next];
        g_array_append_val(twin->states, state);
    }
    return twin;
}
