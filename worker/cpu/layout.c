#include "worker/cpu/layout.h"

#include "model/ops.h"
#include "model/span.h"

enum {
    MOST_SWEEPS = 16,
    MOST_SLOTS = 512,
    CACHED_SCRATCH_BYTES = 1 << 19,
    MOST_SCRATCH_BYTES = 1 << 24, /* unless one lane needs more */
    MOST_VECTOR_INSTRUCTIONS = 8000,
};

static bool any_operand_varies(const Layout *layout, const Instruction *step) {
    bool varies = false;
    for (unsigned i = 0; i < op_info[step->op].operands; i++) {
        varies |= layout->varies[operand_of(step, i)];
    }
    return varies;
}

static bool raise_flag(bool *flag, bool wanted) {
    bool changed = wanted && !*flag;
    *flag |= wanted;
    return changed;
}

/* Follows the stream's number through the program. Returns whether it must be done again. */
static bool sweep(Layout *layout, const Program *program) {
    bool again = false;
    uint32_t masked_until = 0;
    for (uint32_t at = 0; at < program->code_length; at++) {
        const Instruction *step = &program->code[at];
        bool varies = step->op == OP_STREAM || any_operand_varies(layout, step);
        uint32_t masks_until = 0;
        if (step->op == OP_LOAD) {
            varies |= layout->homes[step->immediate].varies;
        } else if (step->op == OP_STORE) {
            Home *home = &layout->homes[step->immediate];
            again |= raise_flag(&home->varies, varies || at < masked_until);
        } else if (step->op == OP_EXIT) {
            again |= raise_flag(&layout->varies[step->partner], varies);
        } else if (step->op == OP_LOOP && layout->varies[step->partner]) {
            masks_until = step->partner;
        } else if (step->op == OP_IF && varies) {
            masks_until = end_of(program, at);
        }
        masked_until = MAX(masked_until, masks_until);
        layout->varies[at] |= varies;
    }
    return again;
}

static void find_what_varies(Layout *layout, const Program *program) {
    for (unsigned sweeps = 1; sweep(layout, program); sweeps++) {
        /* A long chain of locals could need a sweep for each link. */
        for (uint32_t i = 0; sweeps == MOST_SWEEPS && i < program->local_count; i++) {
            layout->homes[i].varies = true;
        }
    }
}

/* Registers hold the locals whose indices are all constants, as far as the slots go. */
static void assign_slots(Layout *layout, const Program *program) {
    g_autofree bool *indexed = g_new0(bool, program->local_count);
    for (uint32_t at = 0; at < program->code_length; at++) {
        const Instruction *step = &program->code[at];
        if (step->op == OP_LOAD || step->op == OP_STORE) {
            indexed[step->immediate] |= program->code[step->a].op != OP_CONSTANT;
        }
    }
    for (uint32_t i = 0; i < program->local_count; i++) {
        uint32_t length = program->locals[i].length;
        if ((length == 1 || !indexed[i]) && layout->slot_count + length <= MOST_SLOTS) {
            layout->homes[i].in_registers = true;
            layout->homes[i].start = layout->slot_count;
            layout->slot_count += length;
        }
    }
}

static void assign_scratch(Layout *layout, const Program *program) {
    layout->scratch_bytes = VECTOR_ALIGNMENT; /* never empty */
    for (uint32_t i = 0; i < program->local_count; i++) {
        Home *home = &layout->homes[i];
        const Array *local = &program->locals[i];
        if (!home->in_registers) {
            size_t lanes = home->varies ? layout_lanes(layout) : 1;
            size_t bytes = lanes * local->length * element_bytes(local->type);
            home->start = layout->scratch_bytes;
            layout->scratch_bytes += (bytes + VECTOR_ALIGNMENT - 1) & -(size_t)VECTOR_ALIGNMENT;
        }
    }
}

static void find_counts_in_place(Layout *layout, const Program *program) {
    for (uint32_t at = 0; at < program->code_length; at++) {
        const Instruction *step = &program->code[at];
        if (step->op == OP_TALLY && program->banks[step->immediate].kind == CELL_COUNT) {
            layout->counts_in_place[step->immediate] |= layout->varies[step->a];
        }
    }
}

/* A part fills a register with the narrowest floats in use. */
static void choose_lanes(Layout *layout, const Program *program, const Isa *isa) {
    uint32_t vector_instructions = 0;
    bool has_narrow_floats = false;
    for (uint32_t at = 0; at < program->code_length; at++) {
        vector_instructions += layout->varies[at];
        has_narrow_floats |= layout->varies[at] && program->code[at].type == TYPE_F32;
    }
    layout->part_lanes = isa->vector_bytes / (has_narrow_floats ? 4 : 8);
    layout->parts = has_narrow_floats ? 2 : 4;
    while (layout->parts > 1 && layout->parts * vector_instructions > MOST_VECTOR_INSTRUCTIONS) {
        layout->parts /= 2;
    }
}

static void fit_scratch(Layout *layout, const Program *program) {
    for (;;) {
        assign_scratch(layout, program);
        if (layout->parts > 1 && layout->scratch_bytes > CACHED_SCRATCH_BYTES) {
            layout->parts /= 2;
        } else if (layout->part_lanes > 1 && layout->scratch_bytes > MOST_SCRATCH_BYTES) {
            layout->part_lanes /= 2;
        } else {
            return;
        }
    }
}

Layout *layout_new(const Program *program, const Isa *isa) {
    Layout *layout = g_new0(Layout, 1);
    layout->varies = g_new0(bool, program->code_length);
    layout->homes = g_new0(Home, program->local_count);
    find_what_varies(layout, program);
    find_counts_in_place(layout, program);
    assign_slots(layout, program);
    choose_lanes(layout, program, isa);
    fit_scratch(layout, program);
    return layout;
}

void layout_free(Layout *layout) {
    if (layout) {
        g_free(layout->varies);
        g_free(layout->homes);
        g_free(layout);
    }
}
