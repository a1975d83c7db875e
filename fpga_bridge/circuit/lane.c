/* `w12_3` is wire 12 as it stands in stage 3. Every expression has exactly the width of its place,
   so that no tool's rules for extending one matter. */
#include "fpga_bridge/circuit/lane.h"

#include <inttypes.h>

typedef struct {
    const Pipeline *pipeline;
    const Netlist *netlist;
    GString *out;
    GStringChunk *texts;
    GHashTable *unread; /* from a name to the mask of its bits that nothing has read */
    GPtrArray *names;
    uint32_t stage; /* of the expression being written */
} Writer;

G_GNUC_PRINTF(2, 3) static const char *text(const Writer *w, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    g_autofree char *made = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    return g_string_chunk_insert_const(w->texts, made);
}

static uint64_t ones(unsigned count) {
    return count < 64 ? (UINT64_C(1) << count) - 1 : UINT64_MAX;
}

static const char *name_of(const Writer *w, Wire wire, uint32_t stage) {
    return gate_at(w->netlist, wire)->is_preset ? text(w, "preset%u", wire)
                                                : text(w, "w%u_%u", wire, stage);
}

static void note_name(const Writer *w, const char *name, unsigned width) {
    g_hash_table_insert(w->unread, (char *)name, g_memdup2(&(uint64_t){ones(width)}, 8));
    g_ptr_array_add(w->names, (char *)name);
}

static void declare(const Writer *w, const char *kind, const char *name, unsigned width) {
    g_string_append_printf(w->out, "    %s [%u:0] %s", kind, width - 1, name);
    note_name(w, name, width);
}

static const char *slice(const Writer *w, const char *name, unsigned low, unsigned count) {
    *(uint64_t *)g_hash_table_lookup(w->unread, name) &= ~(ones(low + count) - ones(low));
    return count == 1 ? text(w, "%s[%u]", name, low)
                      : text(w, "%s[%u:%u]", name, low + count - 1, low);
}

static const char *beside(const Writer *w, const char *high, const char *low) {
    if (!high || !low) {
        return high ?: low;
    }
    return text(w, "{%s, %s}", high, low);
}

/* So many bits of the wire from `low` up, extended as its span asks. NULL for none. */
static const char *bits(const Writer *w, Wire wire, unsigned low, unsigned count) {
    const Gate *gate = gate_at(w->netlist, wire);
    if (count == 0) {
        return nullptr;
    }
    if (gate->kind == OP_CONSTANT) {
        return text(w, "%u'h%" PRIx64, count, gate->value >> MIN(low, 63) & ones(count));
    }
    const char *name = name_of(w, wire, w->stage);
    unsigned width = span_bits(gate->span);
    unsigned own = low < width ? MIN(count, width - low) : 0;
    const char *extension = bits(w, 0, 0, count - own);
    if (extension && gate->span.low < 0) {
        extension = text(w, "{%u{%s}}", count - own, slice(w, name, width - 1, 1));
    }
    return beside(w, extension, own ? slice(w, name, low, own) : nullptr);
}

/* The low `shift` bits are those of `rest` from `low` up, and the others are upper's. */
static const char *joined(const Writer *w, Wire upper, Wire rest, unsigned low, unsigned shift,
                          unsigned width) {
    shift = MIN(shift, width);
    return beside(w, bits(w, upper, 0, width - shift), bits(w, rest, low, shift));
}

static const char *signed_pair(const Writer *w, const Gate *gate, const char *sign,
                               unsigned width) {
    return text(w, "$signed(%s) %s $signed(%s)", bits(w, gate->in[0], 0, width), sign,
                bits(w, gate->in[1], 0, width));
}

static const char *expression(const Writer *w, const Gate *gate, unsigned width) {
    static const char *const signs[OP_COUNT] = {
        [OP_ADD] = "+", [OP_SUB] = "-", [OP_AND] = "&", [OP_OR] = "|", [OP_XOR] = "^"};
    const Wire *in = gate->in;
    const Gate *second = gate_at(w->netlist, in[1]);
    Span operands = span_hull(gate_at(w->netlist, in[0])->span, second->span);
    unsigned shift = second->value;
    switch (gate->kind) {
    case GATE_TURN:
        return slice(w, "turn", 0, width);
    case OP_MUL:
        return signed_pair(w, gate, "*", width);
    case OP_EQ:
    case OP_LT:
        return signed_pair(w, gate, gate->kind == OP_EQ ? "==" : "<", span_signed_bits(operands));
    case OP_SELECT:
        return text(w, "%s ? %s : %s", bits(w, in[0], 0, 1), bits(w, in[1], 0, width),
                    bits(w, in[2], 0, width));
    case OP_SHL:
        return joined(w, in[0], 0, 0, shift, width);
    case OP_ROTL:
        return joined(w, in[0], in[0], 64 - shift, shift, width);
    case GATE_JOIN:
        return joined(w, in[0], in[1], 0, gate_at(w->netlist, in[2])->value, width);
    case OP_SHR:
    case OP_SAR:
    case GATE_WRAP:
        return bits(w, in[0], shift, width);
    default:
        return text(w, "%s %s %s", bits(w, in[0], 0, width), signs[gate->kind],
                    bits(w, in[1], 0, width));
    }
}

/* What the setter fills has whole words. */
static unsigned register_width(const Writer *w, Wire wire) {
    const Gate *gate = gate_at(w->netlist, wire);
    const Circuit *circuit = w->pipeline->circuit;
    bool is_filled =
        gate->is_preset || !gate_is_constant(w->netlist, state_at(circuit, gate->value)->initial);
    return is_filled ? WORD_BITS * circuit_words(circuit, wire) : span_bits(gate->span);
}

static void write_gate(Writer *w, Wire wire) {
    const Gate *gate = gate_at(w->netlist, wire);
    unsigned width = span_bits(gate->span);
    w->stage = w->pipeline->stages[wire];
    if (gate->kind == GATE_STATE) {
        declare(w, "reg", name_of(w, wire, w->stage), register_width(w, wire));
        g_string_append(w->out, ";\n");
    } else {
        declare(w, "wire", name_of(w, wire, w->stage), width);
        g_string_append_printf(w->out, " = %s;\n", expression(w, gate, width));
    }
    for (; w->stage < w->pipeline->last_reads[wire]; w->stage++) {
        const char *later = name_of(w, wire, w->stage + 1);
        declare(w, "reg", later, width);
        g_string_append_printf(w->out, ";\n    always @(posedge clk) %s <= %s;\n", later,
                               bits(w, wire, 0, width));
    }
}

static void write_update(Writer *w, const char *condition, Wire target, const char *value) {
    g_string_append_printf(w->out, "        if (%s) %s <= %s;\n", condition,
                           name_of(w, target, w->pipeline->stages[target]), value);
}

static void write_states(Writer *w) {
    const Circuit *circuit = w->pipeline->circuit;
    for (uint32_t i = 0; i < circuit->states->len; i++) {
        const State *state = state_at(circuit, i);
        if (state->now == 0 || !w->pipeline->live[state->now]) {
            continue;
        }
        unsigned width = register_width(w, state->now);
        w->stage = w->pipeline->stages[state->now];
        write_update(w, text(w, "valid[%u]", w->stage), state->now, bits(w, state->next, 0, width));
        if (gate_is_constant(w->netlist, state->initial)) {
            write_update(w, slice(w, "clear", 0, 1), state->now, bits(w, state->initial, 0, width));
        }
    }
}

/* The settings form one shift register, which the first word crosses from end to end. */
static void write_settings(Writer *w) {
    const char *incoming = "word";
    for (guint i = w->pipeline->settings->len; i-- > 0;) {
        Wire target = g_array_index(w->pipeline->settings, Setting, i).target;
        const char *name = name_of(w, target, w->pipeline->stages[target]);
        unsigned kept = register_width(w, target) - WORD_BITS;
        write_update(w, slice(w, "load", 0, 1), target,
                     beside(w, slice(w, incoming, 0, WORD_BITS),
                            kept ? slice(w, name, WORD_BITS, kept) : nullptr));
        incoming = name;
    }
}

static void write_results(Writer *w) {
    const Circuit *circuit = w->pipeline->circuit;
    unsigned low = 0;
    for (uint32_t i = 0; i < circuit->states->len; i++) {
        const State *state = state_at(circuit, i);
        if (state->is_result) {
            unsigned width = WORD_BITS * circuit_words(circuit, state->now);
            w->stage = w->pipeline->stages[state->now];
            g_string_append_printf(w->out, "    assign results[%u:%u] = %s;\n", low + width - 1,
                                   low, bits(w, state->now, 0, width));
            low += width;
        }
    }
}

/* Linters know by this name that the bits are meant to be dropped. */
static void write_unread(const Writer *w) {
    g_string_append(w->out, "    wire unused = &{1'b0");
    for (guint i = 0; i < w->names->len; i++) {
        if (*(const uint64_t *)g_hash_table_lookup(w->unread, w->names->pdata[i]) != 0) {
            g_string_append_printf(w->out, ",\n        %s", (const char *)w->names->pdata[i]);
        }
    }
    g_string_append(w->out, "};\n");
}

static void write_head(Writer *w) {
    static const struct {
        const char *name;
        unsigned width;
    } inputs[] = {{"clear", 1}, {"load", 1}, {"word", WORD_BITS}, {"turn", 16}};
    const Pipeline *pipeline = w->pipeline;
    g_string_append(w->out, "// One lane of a model, which takes a sample on each clock of `go`.\n"
                            "module ulam_lane (\n    input clk,\n    input go,\n");
    for (size_t i = 0; i < G_N_ELEMENTS(inputs); i++) {
        declare(w, "input", inputs[i].name, inputs[i].width);
        g_string_append(w->out, ",\n");
    }
    g_string_append_printf(w->out,
                           "    output [%u:0] results\n);\n"
                           "    reg [%u:0] earlier;\n"
                           "    wire [%u:0] valid = {earlier, go};\n"
                           "    always @(posedge clk) earlier <= valid[%u:0];\n",
                           WORD_BITS * circuit_result_words(pipeline->circuit) - 1, pipeline->depth,
                           pipeline->depth + 1, pipeline->depth);
    for (guint i = 0; i < pipeline->settings->len; i++) {
        Wire target = g_array_index(pipeline->settings, Setting, i).target;
        if (gate_at(w->netlist, target)->is_preset) {
            declare(w, "reg", name_of(w, target, 0), register_width(w, target));
            g_string_append(w->out, ";\n");
        }
    }
}

char *lane_verilog(const Pipeline *pipeline) {
    g_autoptr(GStringChunk) texts = g_string_chunk_new(1 << 16);
    g_autoptr(GHashTable) unread = g_hash_table_new_full(g_str_hash, g_str_equal, nullptr, g_free);
    g_autoptr(GPtrArray) names = g_ptr_array_new();
    Writer w = {pipeline,       pipeline->circuit->netlist, g_string_new(nullptr),
                .texts = texts, .unread = unread,           .names = names};
    note_name(&w, "valid", 1);
    write_head(&w);
    for (Wire wire = 0; wire < netlist_size(w.netlist); wire++) {
        if (pipeline->live[wire] && !gate_at(w.netlist, wire)->is_preset) {
            write_gate(&w, wire);
        }
    }
    g_string_append(w.out, "    always @(posedge clk) begin\n");
    write_states(&w);
    write_settings(&w);
    g_string_append(w.out, "    end\n");
    write_results(&w);
    write_unread(&w);
    g_string_append(w.out, "endmodule\n");
    return g_string_free(w.out, false);
}
