/* Tarjan's search finds the cycles, each after all that feeds it, which is the order to place them
   in. A gate goes in the earliest stage that has time for it. */
#include "fpga_bridge/circuit/pipeline.h"

/* Nanoseconds on an iCE40 UltraPlus, with their wiring. */
static constexpr double STAGE_TIME = 15;
static constexpr double LOGIC_TIME = 3.5;
static constexpr double CARRY_TIME = 0.28;

typedef struct {
    uint32_t visit; /* from 1 */
    uint32_t earliest;
    bool is_placed;
    double ready; /* within its stage */
} Mark;

typedef struct {
    Pipeline *pipeline;
    const Netlist *netlist;
    Mark *marks;
    uint32_t visits;
    GArray *open; /* of Wire: visited and not yet placed */
} Planner;

static double time_of(const Netlist *netlist, const Gate *gate) {
    Span operands =
        span_hull(gate_at(netlist, gate->in[0])->span, gate_at(netlist, gate->in[1])->span);
    switch (gate->kind) {
    case OP_ADD:
    case OP_SUB:
    case OP_LT:
        return LOGIC_TIME + CARRY_TIME * span_bits(operands);
    case OP_EQ:
        return LOGIC_TIME * (1 + g_bit_storage(span_bits(operands)) / 2.0);
    case OP_SELECT:
        return 1.5 * LOGIC_TIME; /* the choice reaches every bit */
    case OP_AND:
    case OP_OR:
    case OP_XOR:
        return gate_is_constant(netlist, gate->in[1]) ? 0 : LOGIC_TIME;
    default:
        return 0;
    }
}

/* A state reads what the sample before made of it. */
static Wire input_of(const Planner *p, Wire wire, int which) {
    const Gate *gate = gate_at(p->netlist, wire);
    bool is_state = gate->kind == GATE_STATE && which == 0;
    return is_state ? state_at(p->pipeline->circuit, gate->value)->next : gate->in[which];
}

static bool is_product(const Planner *p, Wire wire) {
    return gate_at(p->netlist, wire)->kind == OP_MUL;
}

/* The first stage in which a gate that takes so long can read its inputs from outside its cycle.
   A hard multiplier has registers on both sides. */
static uint32_t earliest_stage(const Planner *p, Wire wire, double time) {
    uint32_t stage = 0;
    for (int i = 0; i < 3; i++) {
        Wire input = input_of(p, wire, i);
        const Mark *mark = &p->marks[input];
        if (mark->is_placed && !gate_at(p->netlist, input)->is_preset) {
            bool is_late = mark->ready > 0 && time > 0 && mark->ready + time > STAGE_TIME;
            bool waits = is_late || is_product(p, wire) || is_product(p, input);
            stage = MAX(stage, p->pipeline->stages[input] + waits);
        }
    }
    return stage;
}

static void place(const Planner *p, Wire wire, uint32_t stage) {
    const Gate *gate = gate_at(p->netlist, wire);
    double start = 0;
    for (int i = 0; i < 3; i++) {
        if (p->pipeline->stages[gate->in[i]] == stage) {
            start = MAX(start, p->marks[gate->in[i]].ready);
        }
    }
    p->pipeline->stages[wire] = stage;
    p->pipeline->depth = MAX(p->pipeline->depth, stage);
    p->marks[wire].ready = gate->is_preset ? 0 : start + time_of(p->netlist, gate);
    p->marks[wire].is_placed = true;
}

static int by_position(const void *a, const void *b) {
    return (int)*(const Wire *)a - (int)*(const Wire *)b;
}

/* A cycle cannot be cut, so it starts with a whole stage before it. */
static void place_together(const Planner *p, Wire *wires, uint32_t count) {
    qsort(wires, count, sizeof *wires, by_position);
    uint32_t stage = 0;
    for (uint32_t i = 0; i < count; i++) {
        double time = count > 1 ? STAGE_TIME : time_of(p->netlist, gate_at(p->netlist, wires[i]));
        stage = MAX(stage, earliest_stage(p, wires[i], time));
    }
    for (uint32_t i = 0; i < count; i++) {
        place(p, wires[i], stage);
    }
}

static void visit(Planner *p, Wire wire) {
    Mark *mark = &p->marks[wire];
    mark->visit = mark->earliest = ++p->visits;
    uint32_t first = p->open->len;
    g_array_append_val(p->open, wire);
    for (int i = 0; i < 3; i++) {
        Wire input = input_of(p, wire, i);
        if (p->marks[input].visit == 0) {
            visit(p, input);
        }
        if (!p->marks[input].is_placed) {
            mark->earliest = MIN(mark->earliest, p->marks[input].earliest);
        }
    }
    if (mark->earliest == mark->visit) {
        place_together(p, &g_array_index(p->open, Wire, first), p->open->len - first);
        g_array_set_size(p->open, first);
    }
}

static void note_reads(const Planner *p, Wire wire, bool *is_set) {
    Pipeline *pipeline = p->pipeline;
    for (int i = 0; i < 3; i++) {
        Wire input = input_of(p, wire, i);
        if (!gate_at(p->netlist, input)->is_preset) {
            pipeline->last_reads[input] = MAX(pipeline->last_reads[input], pipeline->stages[wire]);
        } else if (!gate_is_constant(p->netlist, input) && !is_set[input]) {
            is_set[input] = true;
            g_array_append_vals(pipeline->settings, &(Setting){input, input}, 1);
        }
    }
    const Gate *gate = gate_at(p->netlist, wire);
    Wire initial = gate->kind == GATE_STATE ? state_at(pipeline->circuit, gate->value)->initial : 0;
    if (!gate_is_constant(p->netlist, initial)) {
        g_array_append_vals(pipeline->settings, &(Setting){wire, initial}, 1);
    }
}

Pipeline pipeline_of(const Circuit *circuit) {
    uint32_t size = netlist_size(circuit->netlist);
    Pipeline pipeline = {
        .circuit = circuit,
        .live = circuit_live_gates(circuit),
        .stages = g_new0(uint32_t, size),
        .last_reads = g_new0(uint32_t, size),
        .settings = g_array_new(false, false, sizeof(Setting)),
    };
    g_autofree Mark *marks = g_new0(Mark, size);
    g_autofree bool *is_set = g_new0(bool, size);
    g_autoptr(GArray) open = g_array_new(false, false, sizeof(Wire));
    Planner p = {&pipeline, circuit->netlist, marks, .open = open};
    for (Wire wire = 0; wire < size; wire++) {
        if (pipeline.live[wire] && marks[wire].visit == 0) {
            visit(&p, wire);
        }
        if (pipeline.live[wire] && !gate_at(p.netlist, wire)->is_preset) {
            note_reads(&p, wire, is_set);
        }
    }
    return pipeline;
}

void pipeline_clear(Pipeline *pipeline) {
    g_free(pipeline->live);
    g_free(pipeline->stages);
    g_free(pipeline->last_reads);
    g_clear_pointer(&pipeline->settings, g_array_unref);
}
