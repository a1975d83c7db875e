#include "fpga_bridge/circuit/circuit.h"

#include "base/bytes.h"

Circuit *circuit_new(uint32_t stream_length) {
    Circuit *circuit = g_new(Circuit, 1);
    *circuit = (Circuit){
        .netlist = netlist_new(),
        .states = g_array_new(false, false, sizeof(State)),
        .parameters = g_array_new(false, false, sizeof(int64_t)),
        .stream_length = stream_length,
    };
    return circuit;
}

void circuit_free(Circuit *circuit) {
    netlist_free(circuit->netlist);
    g_array_unref(circuit->states);
    g_array_unref(circuit->parameters);
    g_free(circuit);
}

bool *circuit_live_gates(const Circuit *circuit) {
    bool *live = g_new0(bool, netlist_size(circuit->netlist));
    g_autoptr(GArray) waiting = g_array_new(false, false, sizeof(Wire));
    for (uint32_t i = 0; i < circuit->states->len; i++) {
        g_array_append_vals(waiting, &state_at(circuit, i)->now, state_at(circuit, i)->is_result);
    }
    for (uint32_t i = 0; i < waiting->len; i++) {
        Wire wire = g_array_index(waiting, Wire, i);
        if (live[wire]) {
            continue;
        }
        live[wire] = true;
        const Gate *gate = gate_at(circuit->netlist, wire);
        g_array_append_vals(waiting, gate->in, 3);
        if (gate->kind == GATE_STATE) {
            g_array_append_val(waiting, state_at(circuit, gate->value)->initial);
            g_array_append_val(waiting, state_at(circuit, gate->value)->next);
        }
    }
    return live;
}

/* Constants are spelt out and dead gates skipped, as the program's other constants move them. */
static void put_wire(GByteArray *out, const Netlist *netlist, const uint32_t *ranks, Wire wire) {
    put_number(out, ranks[wire]);
    put_number(out, gate_at(netlist, wire)->value);
}

void circuit_hash(const Circuit *circuit, uint8_t hash[BOARD_HASH_BYTES]) {
    const Netlist *netlist = circuit->netlist;
    g_autofree bool *live = circuit_live_gates(circuit);
    g_autofree uint32_t *ranks = g_new0(uint32_t, netlist_size(netlist));
    g_autoptr(GByteArray) out = g_byte_array_new();
    put_number(out, circuit->stream_length);
    put_number(out, circuit->parameters->len);
    uint32_t rank = 0;
    for (Wire wire = 0; wire < netlist_size(netlist); wire++) {
        if (live[wire] && !gate_is_constant(netlist, wire)) {
            ranks[wire] = ++rank;
            put_number(out, gate_at(netlist, wire)->kind);
            for (int i = 0; i < 3; i++) {
                put_wire(out, netlist, ranks, gate_at(netlist, wire)->in[i]);
            }
        }
    }
    for (uint32_t i = 0; i < circuit->states->len; i++) {
        const State *state = state_at(circuit, i);
        if (live[state->now]) {
            put_wire(out, netlist, ranks, state->initial);
            put_wire(out, netlist, ranks, state->next);
            put_number(out, state->is_result);
        }
    }
    g_autoptr(GChecksum) sum = g_checksum_new(G_CHECKSUM_SHA256);
    g_checksum_update(sum, out->data, out->len);
    g_checksum_get_digest(sum, hash, &(gsize){BOARD_HASH_BYTES});
}

/* Returns whether any state's span grew. */
static bool bound_one_more_sample(const Circuit *circuit, Span *spans) {
    for (Wire wire = 0; wire < netlist_size(circuit->netlist); wire++) {
        const Gate *gate = gate_at(circuit->netlist, wire);
        if (gate_has_inputs(gate) && !gate->is_preset) {
            Span in[] = {spans[gate->in[0]], spans[gate->in[1]], spans[gate->in[2]]};
            spans[wire] = span_of_gate(gate->kind, in);
        }
    }
    bool grew = false;
    for (uint32_t i = 0; i < circuit->states->len; i++) {
        const State *state = state_at(circuit, i);
        Span before = spans[state->now];
        spans[state->now] = span_hull(before, spans[state->next]);
        grew |= memcmp(&before, &spans[state->now], sizeof before) != 0;
    }
    return grew;
}

void circuit_bound(Circuit *circuit) {
    g_autofree Span *spans = g_new0(Span, netlist_size(circuit->netlist));
    for (Wire wire = 0; wire < netlist_size(circuit->netlist); wire++) {
        const Gate *gate = gate_at(circuit->netlist, wire);
        Wire source = gate->kind == GATE_STATE ? state_at(circuit, gate->value)->initial : wire;
        spans[wire] = gate_at(circuit->netlist, source)->span;
    }
    uint32_t samples = 0;
    while (samples < circuit->stream_length && bound_one_more_sample(circuit, spans)) {
        samples++;
    }
    for (uint32_t i = 0; i < circuit->states->len; i++) {
        Wire now = state_at(circuit, i)->now;
        gate_at(circuit->netlist, now)->span = spans[now];
    }
}

unsigned circuit_words(const Circuit *circuit, Wire wire) {
    return (span_bits(gate_at(circuit->netlist, wire)->span) + WORD_BITS - 1) / WORD_BITS;
}

unsigned circuit_result_words(const Circuit *circuit) {
    unsigned words = 0;
    for (uint32_t i = 0; i < circuit->states->len; i++) {
        const State *state = state_at(circuit, i);
        words += state->is_result ? circuit_words(circuit, state->now) : 0;
    }
    return words;
}
