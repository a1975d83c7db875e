/* A model that works on arrays makes all of one array before it starts on the next, and so holds
   more values than there are registers. Here an operation moves up to the first place where it is
   the last use of a vector. All else keeps its order, and nothing crosses a branch. */
#include "worker/cpu/order.h"

#include <glib.h>

#include "model/ops.h"

typedef struct {
    const Program *program;
    const bool *varies;
    /* By instruction. */
    bool *is_placed;
    uint32_t *uses_left;
    GSList **users;

    uint32_t *order;
    uint32_t placed;
    uint32_t run_end; /* the next control instruction */
} Sorter;

static uint32_t times_used_by(const Instruction *step, uint32_t value) {
    unsigned operands = op_info[step->op].operands;
    return (operands > 0 && step->a == value) + (operands > 1 && step->b == value) +
           (operands > 2 && step->c == value);
}

static bool should_move_up(const Sorter *s, uint32_t at) {
    const Instruction *step = &s->program->code[at];
    if (s->is_placed[at] || at >= s->run_end || !is_pure(step->op)) {
        return false;
    }
    bool is_ready = true;
    bool frees_a_vector = false;
    for (unsigned i = 0; i < MIN(op_info[step->op].operands, 3); i++) {
        uint32_t operand = operand_of(step, i);
        is_ready &= s->is_placed[operand];
        frees_a_vector |=
            s->varies[operand] && s->uses_left[operand] == times_used_by(step, operand);
    }
    return is_ready && frees_a_vector;
}

static void append(Sorter *s, uint32_t at) {
    const Instruction *step = &s->program->code[at];
    for (unsigned i = 0; i < MIN(op_info[step->op].operands, 3); i++) {
        s->uses_left[operand_of(step, i)]--;
    }
    s->is_placed[at] = true;
    s->order[s->placed++] = at;
}

static void place_with_followers(Sorter *s, uint32_t at) {
    uint32_t next = s->placed;
    append(s, at);
    for (; next < s->placed; next++) {
        for (const GSList *link = s->users[s->order[next]]; link; link = link->next) {
            uint32_t user = GPOINTER_TO_UINT(link->data);
            if (should_move_up(s, user)) {
                append(s, user);
            }
        }
    }
}

/* The constants go first, so that nothing waits for one. */
static void sort_run(Sorter *s, uint32_t first) {
    const Instruction *code = s->program->code;
    s->run_end = first;
    for (; s->run_end < s->program->code_length && code[s->run_end].op < OP_IF; s->run_end++) {
        if (code[s->run_end].op == OP_CONSTANT) {
            append(s, s->run_end);
        }
    }
    for (uint32_t at = first; at < MIN(s->run_end + 1, s->program->code_length); at++) {
        if (!s->is_placed[at]) {
            place_with_followers(s, at);
        }
    }
}

uint32_t *order_for_few_registers(const Program *program, const bool *varies) {
    uint32_t length = program->code_length;
    Sorter s = {
        .program = program,
        .varies = varies,
        .is_placed = g_new0(bool, length),
        .uses_left = g_new0(uint32_t, length),
        .users = g_new0(GSList *, length),
        .order = g_new(uint32_t, length),
    };
    for (uint32_t at = length; at-- > 0;) {
        const Instruction *step = &program->code[at];
        for (unsigned i = 0; i < MIN(op_info[step->op].operands, 3); i++) {
            uint32_t operand = operand_of(step, i);
            s.uses_left[operand]++;
            s.users[operand] = g_slist_prepend(s.users[operand], GUINT_TO_POINTER(at));
        }
    }
    while (s.placed < length) {
        sort_run(&s, s.placed);
    }
    for (uint32_t at = 0; at < length; at++) {
        g_slist_free(s.users[at]);
    }
    g_free(s.users);
    g_free(s.uses_left);
    g_free(s.is_placed);
    return s.order;
}
