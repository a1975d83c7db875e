/* A value that varies gives up its seat after its last use, so that even a long program works
   within the nearest cache. */
#include "worker/cpu/lockstep/seating.h"

#include "model/capacity.h"
#include "model/ops.h"
#include "model/span.h"
#include "worker/cpu/lockstep/lanes.h"

enum { CACHED_BYTES = 1 << 19, MOST_BYTES = 1 << 24 };

/* How long a loop that lanes leave apart is taken to last, and the odds against an IF with one arm.
 */
enum { USUAL_TURNS = 16, RARE = 8 };

static size_t seat_locals(Seating *seating, const Mapping *mapping) {
    size_t next = 0;
    for (uint32_t i = 0; i < seating->program->local_count; i++) {
        size_t length = seating->program->locals[i].length;
        bool varies = mapping->homes[i].varies;
        seating->locals[i] = (Seat){(uint32_t)next, varies};
        next += varies ? length * seating->chunks : (length + CHUNK_LANES - 1) / CHUNK_LANES;
    }
    return next;
}

/* A value that a loop takes from outside is needed until that loop ends. */
static uint32_t *find_last_uses(const Program *program) {
    uint32_t *last_uses = g_new(uint32_t, program->code_length);
    g_autofree uint16_t *depths = g_new(uint16_t, program->code_length);
    uint32_t loop_ends[MOST_REGION_DEPTH];
    uint16_t depth = 0;
    for (uint32_t at = 0; at < program->code_length; at++) {
        const Instruction *step = &program->code[at];
        last_uses[at] = step->op == OP_LOOP ? step->partner : at;
        for (unsigned i = 0; i < op_info[step->op].operands; i++) {
            uint32_t used = operand_of(step, i);
            uint32_t until = depths[used] < depth ? loop_ends[depths[used]] : at;
            last_uses[used] = MAX(last_uses[used], until);
        }
        if (step->op == OP_LOOP) {
            loop_ends[depth++] = step->partner;
        } else if (depth > 0 && at == loop_ends[depth - 1]) {
            depth--;
        }
        depths[at] = depth;
    }
    return last_uses;
}

static Seat new_seat(Seating *seating, bool varies) {
    Seat seat = {(uint32_t)seating->all_chunks, varies};
    seating->all_chunks += varies ? seating->chunks : 1;
    return seat;
}

static void seat_values(Seating *seating, const Mapping *mapping) {
    const Program *program = seating->program;
    g_autofree uint32_t *last_uses = find_last_uses(program);
    g_autofree GSList **leaving = g_new0(GSList *, program->code_length); /* of Seat */
    GSList *vacant = nullptr;
    for (uint32_t at = 0; at < program->code_length; at++) {
        const Instruction *instruction = &program->code[at];
        Step *step = &seating->steps[at];
        step->form = FORM(instruction->op, instruction->type, program->code[instruction->a].type);
        for (unsigned i = 0; i < op_info[instruction->op].operands; i++) {
            step->operands[i] = seating->steps[operand_of(instruction, i)].result;
        }
        bool varies = mapping->varies[at] && instruction->type != TYPE_NONE;
        if (varies && vacant) {
            step->result = *(const Seat *)vacant->data;
            vacant = g_slist_delete_link(vacant, vacant);
        } else if (instruction->type != TYPE_NONE) {
            step->result = new_seat(seating, varies);
        }
        if (varies) {
            leaving[last_uses[at]] = g_slist_prepend(leaving[last_uses[at]], &step->result);
        }
        vacant = g_slist_concat(leaving[at], vacant);
    }
    g_slist_free(vacant);
}

static double guess_steps(const Program *program, const Mapping *mapping, Span span) {
    double steps = 0;
    for (uint32_t at = span.first; at < span.end; at++, steps++) {
        const Instruction *head = &program->code[at];
        if (head->op != OP_IF && head->op != OP_LOOP) {
            continue;
        }
        uint32_t end = end_of(program, at);
        double times = head->partner == end ? 1.0 / RARE : 1;
        if (head->op == OP_LOOP) {
            times = (double)MIN(head->immediate, mapping->varies[end] ? USUAL_TURNS : UINT32_MAX);
        }
        steps += times * guess_steps(program, mapping, (Span){at + 1, end});
        at = end;
    }
    return steps;
}

Seating *seating_new(const Program *program, const Mapping *mapping) {
    if (program->extern_count > 0) {
        return nullptr;
    }
    g_autoptr(Seating) seating = g_new(Seating, 1);
    *seating = (Seating){
        .program = program,
        .chunks = MOST_LANES / CHUNK_LANES,
        .steps = g_new0(Step, program->code_length + 1),
        .steps_a_batch = guess_steps(program, mapping, (Span){0, program->code_length}),
        .locals = g_new(Seat, program->local_count),
    };
    while (seating->chunks > 1 && seat_locals(seating, mapping) * sizeof(Chunk) > CACHED_BYTES) {
        seating->chunks /= 2;
    }
    seating->all_chunks = seating->local_chunks = seat_locals(seating, mapping);
    seat_values(seating, mapping);
    return seating->all_chunks * sizeof(Chunk) <= MOST_BYTES ? g_steal_pointer(&seating) : nullptr;
}

void seating_free(Seating *seating) {
    if (seating) {
        g_free(seating->steps);
        g_free(seating->locals);
        g_free(seating);
    }
}
