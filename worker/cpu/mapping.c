#include "worker/cpu/mapping.h"

#include "model/ops.h"
#include "model/span.h"

enum {
    MOST_SWEEPS = 16,
    MOST_SLOTS = 512,
    CACHED_SCRATCH_BYTES = 1 << 19,
    MOST_SCRATCH_BYTES = 1 << 24, /* unless one lane needs more */
    MOST_VECTOR_INSTRUCTIONS = 1500,
    SHORT_LOOP_INSTRUCTIONS = 72,
    MOST_CACHED_COUNTS = 1 << 17,
    HUGE_PROGRAM = 25000,
};

static bool any_operand_varies(const Mapping *mapping, const Instruction *step) {
    unsigned operands = op_info[step->op].operands;
    return (operands > 0 && mapping->varies[step->a]) ||
           (operands > 1 && mapping->varies[step->b]) || (operands > 2 && mapping->varies[step->c]);
}

static bool raise_flag(bool *flag, bool wanted) {
    bool changed = wanted && !*flag;
    *flag |= wanted;
    return changed;
}

/* Follows the stream's number through the program. Returns whether it must be done again. */
static bool sweep(Mapping *mapping, const Program *program) {
    bool again = false;
    uint32_t masked_until = 0;
    for (uint32_t at = 0; at < program->code_length; at++) {
        const Instruction *step = &program->code[at];
        bool varies = step->op == OP_STREAM || any_operand_varies(mapping, step);
        uint32_t masks_until = 0;
        if (step->op == OP_LOAD) {
            varies |= mapping->homes[step->immediate].varies;
        } else if (step->op == OP_STORE) {
            Home *home = &mapping->homes[step->immediate];
            again |= raise_flag(&home->varies, varies || at < masked_until);
        } else if (step->op == OP_EXTERN) {
            again |= raise_flag(&mapping->homes[extern_local_in(step->immediate)].varies, true);
        } else if (step->op == OP_EXIT) {
            again |= raise_flag(&mapping->varies[step->partner], varies);
        } else if (step->op == OP_LOOP && mapping->varies[step->partner]) {
            masks_until = step->partner;
        } else if (step->op == OP_IF && varies) {
            masks_until = end_of(program, at);
        }
        masked_until = MAX(masked_until, masks_until);
        mapping->varies[at] |= varies;
    }
    return again;
}

static void find_what_varies(Mapping *mapping, const Program *program) {
    for (unsigned sweeps = 1; sweep(mapping, program); sweeps++) {
        /* A long chain of locals could need a sweep for each link. */
        for (uint32_t i = 0; sweeps == MOST_SWEEPS && i < program->local_count; i++) {
            mapping->homes[i].varies = true;
        }
    }
}

/* Registers hold the locals whose indices are all constants, as far as the slots go. */
static void assign_slots(Mapping *mapping, const Program *program) {
    g_autofree bool *indexed = g_new0(bool, program->local_count);
    for (uint32_t at = 0; at < program->code_length; at++) {
        const Instruction *step = &program->code[at];
        if (step->op == OP_LOAD || step->op == OP_STORE) {
            indexed[step->immediate] |= program->code[step->a].op != OP_CONSTANT;
        } else if (step->op == OP_EXTERN) {
            indexed[extern_local_in(step->immediate)] = true;
        }
    }
    for (uint32_t i = 0; i < program->local_count; i++) {
        uint32_t length = program->locals[i].length;
        if ((length == 1 || !indexed[i]) && mapping->slot_count + length <= MOST_SLOTS) {
            mapping->homes[i].in_registers = true;
            mapping->homes[i].start = mapping->slot_count;
            mapping->slot_count += length;
        }
    }
}

static void assign_scratch(Mapping *mapping, const Program *program) {
    mapping->scratch_bytes = VECTOR_ALIGNMENT; /* never empty */
    for (uint32_t i = 0; i < program->local_count; i++) {
        Home *home = &mapping->homes[i];
        const Array *local = &program->locals[i];
        if (!home->in_registers) {
            size_t lanes = home->varies ? mapping_lanes(mapping) : 1;
            size_t bytes = lanes * local->length * element_bytes(local->type);
            home->start = mapping->scratch_bytes;
            mapping->scratch_bytes += (bytes + VECTOR_ALIGNMENT - 1) & -(size_t)VECTOR_ALIGNMENT;
        }
    }
}

/* Outside a loop, counting in place would take longer to compile than it could save. */
static void choose_counting(Mapping *mapping, const Program *program) {
    uint32_t looping_until = 0;
    for (uint32_t at = 0; at < program->code_length; at++) {
        const Instruction *step = &program->code[at];
        if (step->op == OP_LOOP) {
            looping_until = MAX(looping_until, step->partner);
        }
        const Bank *bank = step->op == OP_TALLY ? &program->banks[step->immediate] : nullptr;
        if (bank && bank->kind == CELL_COUNT && mapping->varies[step->a] && at < looping_until) {
            mapping->counting[step->immediate] =
                bank->length > MOST_CACHED_COUNTS ? COUNTING_LATER : COUNTING_IN_PLACE;
        }
    }
}

static uint32_t vectors_in(const Mapping *mapping, Span span) {
    uint32_t count = 0;
    for (uint32_t at = span.first; at < span.end; at++) {
        count += mapping->varies[at];
    }
    return count;
}

/* The longest loop, which is the one over samples. What runs once a stream matters little. */
static Span main_loop(const Mapping *mapping, const Program *program) {
    Span longest = {};
    uint32_t most = 0;
    for (uint32_t at = 0; at < program->code_length; at++) {
        if (program->code[at].op == OP_LOOP) {
            Span loop = {at, program->code[at].partner};
            uint32_t count = vectors_in(mapping, loop);
            if (count > most) {
                longest = loop;
                most = count;
            }
            at = loop.end;
        }
    }
    return longest;
}

/* A part fills a register with 32-bit numbers, or two with 64-bit ones. Chains of f32 arithmetic
   therefore need twice the parts to hide their latency. */
static void choose_lanes(Mapping *mapping, const Program *program, const Isa *isa) {
    uint32_t vector_instructions = vectors_in(mapping, main_loop(mapping, program));
    bool has_narrow_floats = false;
    for (uint32_t at = 0; at < program->code_length; at++) {
        has_narrow_floats |= mapping->varies[at] && program->code[at].type == TYPE_F32;
    }
    mapping->part_lanes = isa->vector_bytes / 4;
    mapping->parts = has_narrow_floats ? 4 : 2;
    /* Such programs decide in f32 and may then branch, where AVX2 would pack and unpack a mask. */
    mapping->mask_type = has_narrow_floats && isa->vector_bytes == 32 ? TYPE_I32 : TYPE_BOOL;
    /* The turns of a short loop overlap by themselves, and AVX2's 16 registers have room for only
       one part's generator. */
    if (isa->vector_bytes == 32 && vector_instructions <= SHORT_LOOP_INSTRUCTIONS) {
        mapping->parts = 1;
    }
    while (mapping->parts > 1 && mapping->parts * vector_instructions > MOST_VECTOR_INSTRUCTIONS) {
        mapping->parts /= 2;
    }
}

/* Such a loop holds the old value of each variable beside the new one, and a mask to choose between
   them. AVX2 has no registers for masks, and too few others for all that. */
static void suit_uneven_loops(Mapping *mapping, const Program *program, const Isa *isa) {
    bool has_uneven_loop = false;
    bool compares_doubles = false;
    Span samples = main_loop(mapping, program);
    for (uint32_t at = samples.first; at < samples.end; at++) {
        const Instruction *step = &program->code[at];
        has_uneven_loop |= step->op == OP_LOOP && mapping->varies[step->partner];
        compares_doubles |= is_comparison(step->op) && program->code[step->a].type == TYPE_F64;
    }
    if (has_uneven_loop && isa->vector_bytes == 32) {
        mapping->mask_type = compares_doubles ? TYPE_I64 : TYPE_I32;
        mapping->parts = MAX(mapping->parts / 2, 1);
    }
}

static void fit_scratch(Mapping *mapping, const Program *program) {
    for (;;) {
        assign_scratch(mapping, program);
        if (mapping->parts > 1 && mapping->scratch_bytes > CACHED_SCRATCH_BYTES) {
            mapping->parts /= 2;
        } else if (mapping->part_lanes > 1 && mapping->scratch_bytes > MOST_SCRATCH_BYTES) {
            mapping->part_lanes /= 2;
        } else {
            return;
        }
    }
}

Mapping *mapping_new(const Program *program, const Isa *isa) {
    Mapping *mapping = g_new0(Mapping, 1);
    mapping->varies = g_new0(bool, program->code_length);
    mapping->homes = g_new0(Home, program->local_count);
    mapping->is_huge = program->code_length > HUGE_PROGRAM;
    find_what_varies(mapping, program);
    choose_counting(mapping, program);
    assign_slots(mapping, program);
    choose_lanes(mapping, program, isa);
    suit_uneven_loops(mapping, program, isa);
    fit_scratch(mapping, program);
    return mapping;
}

void mapping_halve(Mapping *mapping, const Program *program) {
    mapping->parts = MAX(mapping->parts / 2, 1);
    assign_scratch(mapping, program);
}

void mapping_free(Mapping *mapping) {
    if (mapping) {
        g_free(mapping->varies);
        g_free(mapping->homes);
        g_free(mapping);
    }
}
