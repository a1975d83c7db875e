#include "fpga_bridge/circuit/netlist.h"

#include "model/evaluate.h"

typedef __int128 Wide;

struct Netlist {
    GPtrArray *gates;
    GHashTable *wires; /* from a gate to its position */
};

static guint hash_gate(const void *key) {
    const Gate *gate = key;
    guint hash = gate->kind ^ g_int64_hash(&gate->value);
    for (int i = 0; i < 3; i++) {
        hash = hash * 0x01000193 ^ gate->in[i];
    }
    return hash;
}

static gboolean same_gate(const void *one, const void *other) {
    const Gate *a = one;
    const Gate *b = other;
    return a->kind == b->kind && a->value == b->value && memcmp(a->in, b->in, sizeof a->in) == 0;
}

Netlist *netlist_new(void) {
    Netlist *netlist = g_new(Netlist, 1);
    *netlist =
        (Netlist){g_ptr_array_new_with_free_func(g_free), g_hash_table_new(hash_gate, same_gate)};
    gate_constant(netlist, 0);
    return netlist;
}

void netlist_free(Netlist *netlist) {
    g_hash_table_unref(netlist->wires);
    g_ptr_array_unref(netlist->gates);
    g_free(netlist);
}

uint32_t netlist_size(const Netlist *netlist) {
    return netlist->gates->len;
}

Gate *gate_at(const Netlist *netlist, Wire wire) {
    return netlist->gates->pdata[wire];
}

static Wire share(Netlist *netlist, Gate gate) {
    void *wire = nullptr;
    if (!g_hash_table_lookup_extended(netlist->wires, &gate, nullptr, &wire)) {
        wire = GUINT_TO_POINTER(netlist->gates->len);
        Gate *kept = g_memdup2(&gate, sizeof gate);
        g_ptr_array_add(netlist->gates, kept);
        g_hash_table_insert(netlist->wires, kept, wire);
    }
    return GPOINTER_TO_UINT(wire);
}

Wire gate_constant(Netlist *netlist, int64_t value) {
    return gate_source(netlist, OP_CONSTANT, value, (Span){value, value});
}

Wire gate_source(Netlist *netlist, GateKind kind, int64_t value, Span span) {
    bool is_preset = kind == OP_CONSTANT || kind == GATE_INPUT;
    return share(netlist, (Gate){kind, .value = value, .span = span, .is_preset = is_preset});
}

unsigned span_signed_bits(Span span) {
    return 64 - MIN(__builtin_clrsbll(span.low), __builtin_clrsbll(span.high));
}

unsigned span_bits(Span span) {
    return MAX(span_signed_bits(span) - (span.low >= 0), 1);
}

Span span_hull(Span a, Span b) {
    return (Span){MIN(a.low, b.low), MAX(a.high, b.high)};
}

static Span unless_it_wraps(Wide low, Wide high) {
    return low < INT64_MIN || high > INT64_MAX ? WHOLE_SPAN : (Span){(int64_t)low, (int64_t)high};
}

static Span span_of_product(Span a, Span b) {
    Wide corners[] = {(Wide)a.low * b.low, (Wide)a.low * b.high, (Wide)a.high * b.low,
                      (Wide)a.high * b.high};
    Wide low = corners[0];
    Wide high = corners[0];
    for (size_t i = 1; i < G_N_ELEMENTS(corners); i++) {
        low = MIN(low, corners[i]);
        high = MAX(high, corners[i]);
    }
    return unless_it_wraps(low, high);
}

static Span span_of_bitwise(GateKind kind, Span a, Span b) {
    if (kind == OP_AND && (a.low >= 0 || b.low >= 0)) {
        return (Span){0, MIN(a.low >= 0 ? a.high : INT64_MAX, b.low >= 0 ? b.high : INT64_MAX)};
    }
    Span both = span_hull(a, b);
    int64_t high = INT64_MAX >> (64 - span_signed_bits(both));
    return (Span){both.low < 0 ? ~high : 0, high};
}

static Span span_of_join(Span high, Span low, int64_t shift) {
    Wide factor = (Wide)1 << shift;
    return unless_it_wraps(high.low * factor + low.low, high.high * factor + low.high);
}

static Span span_of_truth(bool possible, bool certain) {
    return (Span){certain, possible};
}

Span span_of_gate(GateKind kind, const Span in[3]) {
    Span a = in[0];
    Span b = in[1];
    switch (kind) {
    case OP_ADD:
        return unless_it_wraps((Wide)a.low + b.low, (Wide)a.high + b.high);
    case OP_SUB:
        return unless_it_wraps((Wide)a.low - b.high, (Wide)a.high - b.low);
    case OP_MUL:
        return span_of_product(a, b);
    case OP_MIN:
        return (Span){MIN(a.low, b.low), MIN(a.high, b.high)};
    case OP_MAX:
        return (Span){MAX(a.low, b.low), MAX(a.high, b.high)};
    case OP_AND:
    case OP_OR:
    case OP_XOR:
        return span_of_bitwise(kind, a, b);
    case OP_SHL:
        return span_of_join(a, (Span){}, b.low);
    case GATE_JOIN:
        return span_of_join(a, b, in[2].low);
    case OP_SHR:
        if (a.low < 0) {
            return (Span){0, INT64_MAX >> (b.low - 1)};
        }
        [[fallthrough]];
    case OP_SAR:
        return (Span){a.low >> b.low, a.high >> b.low};
    case OP_EQ:
        return span_of_truth(a.low <= b.high && b.low <= a.high, false);
    case OP_LT:
        return span_of_truth(a.low < b.high, a.high < b.low);
    case OP_SELECT:
        return span_hull(b, in[2]);
    case GATE_WRAP:
        return span_signed_bits(a) <= 32 ? a : NARROW_SPAN;
    default:
        return WHOLE_SPAN;
    }
}

static int64_t fold(GateKind kind, uint64_t a, uint64_t b, uint64_t c) {
    if (kind == GATE_WRAP) {
        return (int32_t)a;
    }
    return (int64_t)(kind == GATE_JOIN ? a << c | b : evaluate(kind, TYPE_I64, TYPE_I64, a, b, c));
}

static bool is_needless_mask(Span a, Span mask) {
    uint64_t ones = mask.low;
    return mask.low == mask.high && (ones & (ones + 1)) == 0 &&
           (mask.low == -1 || (a.low >= 0 && a.high <= mask.low));
}

/* Which input the gate would only pass on, or -1. */
static int passed_input(const Gate *gate, const Span in[3]) {
    switch (gate->kind) {
    case OP_SELECT:
        if (in[0].low != in[0].high && gate->in[1] != gate->in[2]) {
            return -1;
        }
        return in[0].low ? 1 : 2;
    case GATE_WRAP:
        return span_signed_bits(in[0]) <= 32 ? 0 : -1;
    case OP_AND:
        return is_needless_mask(in[0], in[1]) ? 0 : -1;
    case OP_MUL:
        return in[1].low == 1 && in[1].high == 1 ? 0 : -1;
    case OP_MIN:
    case OP_MAX:
    case OP_EQ:
    case OP_LT:
        return -1;
    case GATE_JOIN:
        return gate->in[2] == 0 ? 0 : -1;
    default:
        return gate->in[1] == 0 ? 0 : -1;
    }
}

static bool commutes(GateKind kind) {
    return kind == OP_ADD || kind == OP_MUL || (kind >= OP_MIN && kind <= OP_XOR) || kind == OP_EQ;
}

static bool setter_has(GateKind kind) {
    return kind == OP_ADD || kind == OP_SUB || (kind >= OP_AND && kind <= OP_SHR) ||
           kind == OP_ROTL;
}

Wire gate_of(Netlist *netlist, GateKind kind, Wire a, Wire b, Wire c) {
    bool swaps = commutes(kind) && gate_is_constant(netlist, a);
    Gate gate = {kind, {swaps ? b : a, swaps ? a : b, c}, .is_preset = setter_has(kind)};
    Span in[3];
    bool is_known = true;
    for (int i = 0; i < 3; i++) {
        const Gate *input = gate_at(netlist, gate.in[i]);
        in[i] = input->span;
        is_known &= input->kind == OP_CONSTANT;
        gate.is_preset &= input->is_preset;
    }
    if (is_known) {
        return gate_constant(netlist, fold(kind, in[0].low, in[1].low, in[2].low));
    }
    int passed = passed_input(&gate, in);
    if (passed >= 0) {
        return gate.in[passed];
    }
    gate.span = span_of_gate(kind, in);
    return gate.span.low == gate.span.high ? gate_constant(netlist, gate.span.low)
                                           : share(netlist, gate);
}

Wire gate_binary(Netlist *netlist, GateKind kind, Wire a, Wire b) {
    return gate_of(netlist, kind, a, b, 0);
}

Wire gate_with_constant(Netlist *netlist, GateKind kind, Wire a, int64_t b) {
    return gate_binary(netlist, kind, a, gate_constant(netlist, b));
}
