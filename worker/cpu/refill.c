/* An outer loop { before; inner loop; after } becomes

       forever {
           if not is_inside { before }
           turns of the inner loop, until the idle lanes have waited long enough
           if not is_inside { after }
       }

   where each stream counts the turns of both loops for itself. The two `if`s are loops of one turn,
   so that they can hold the outer loop's exits. */
#include "worker/cpu/refill.h"

#include "model/ops.h"
#include "model/span.h"
#include "model/validate.h"

enum { MOST_TURNS_AT_A_TIME = 256, MOST_COST = 1 << 16 };

/* The new locals, before those that carry values out of `before`. */
typedef enum { OUTER_TURN, INNER_TURNS_DONE, IS_INSIDE, IS_OVER, STATE_COUNT } State;

typedef struct {
    const Program *old;
    uint32_t outer;
    uint32_t inner;
    GArray *code;    /* Instruction */
    GArray *locals;  /* Array */
    uint32_t *moved; /* for each old value, the new one that stands for it now */
    uint32_t turns;  /* the position of the loop that stands for the inner one */
} Rewriter;

static uint32_t add(Rewriter *r, Instruction step) {
    g_array_append_val(r->code, step);
    return r->code->len - 1;
}

static uint32_t constant(Rewriter *r, Type type, uint64_t bits) {
    return add(r, (Instruction){.op = OP_CONSTANT, .type = type, .immediate = bits});
}

static uint32_t with_constant(Rewriter *r, Op op, uint64_t number, uint32_t b) {
    Type type = is_comparison(op) ? TYPE_BOOL : TYPE_I32;
    return add(r, (Instruction){op, type, .a = constant(r, TYPE_I32, number), .b = b});
}

/* `which` counts from the first new local. */
static uint32_t load(Rewriter *r, uint32_t which) {
    uint32_t local = r->old->local_count + which;
    Type type = g_array_index(r->locals, Array, local).type;
    return add(r, (Instruction){OP_LOAD, type, .a = constant(r, TYPE_I32, 0), .immediate = local});
}

static void store(Rewriter *r, uint32_t which, uint32_t value) {
    uint32_t local = r->old->local_count + which;
    add(r, (Instruction){OP_STORE, .a = constant(r, TYPE_I32, 0), .b = value, .immediate = local});
}

static void set_flag(Rewriter *r, State flag, bool value) {
    store(r, flag, constant(r, TYPE_BOOL, value));
}

static uint32_t new_local(Rewriter *r, Type type) {
    Array local = {.type = type, .length = 1};
    g_array_append_val(r->locals, local);
    return r->locals->len - 1 - r->old->local_count;
}

static uint32_t begin_loop(Rewriter *r, uint32_t turns) {
    return add(r, (Instruction){.op = OP_LOOP, .type = TYPE_I32, .immediate = turns});
}

static void exit_if(Rewriter *r, uint32_t condition) {
    add(r, (Instruction){.op = OP_EXIT, .a = condition});
}

static void end_loop(Rewriter *r) {
    add(r, (Instruction){.op = OP_END});
}

static void copy(Rewriter *r, Span span) {
    for (uint32_t at = span.first; at < span.end; at++) {
        Instruction step = r->old->code[at];
        unsigned operands = op_info[step.op].operands;
        step.a = operands > 0 ? r->moved[step.a] : 0;
        step.b = operands > 1 ? r->moved[step.b] : 0;
        step.c = operands > 2 ? r->moved[step.c] : 0;
        r->moved[at] = add(r, step);
    }
}

/* The values of `before` that are used after it. */
static GArray *find_carried(const Rewriter *r) {
    g_autofree bool *is_used = g_new0(bool, r->old->code_length);
    for (uint32_t at = r->inner; at < end_of(r->old, r->outer); at++) {
        const Instruction *step = &r->old->code[at];
        is_used[step->a] = is_used[step->b] = is_used[step->c] = true;
    }
    GArray *carried = g_array_new(false, false, sizeof(uint32_t));
    for (uint32_t at = r->outer + 1; at < r->inner; at++) {
        if (is_used[at]) {
            g_array_append_val(carried, at);
        }
    }
    return carried;
}

/* An exit of the outer loop skips whatever would clear IS_OVER again. */
static void begin_unless_inside(Rewriter *r) {
    begin_loop(r, 1);
    exit_if(r, load(r, IS_INSIDE));
    set_flag(r, IS_OVER, true);
}

static void end_unless_inside(Rewriter *r, uint32_t is_over) {
    store(r, IS_OVER, is_over);
    end_loop(r);
    exit_if(r, load(r, IS_OVER));
}

static void write_before(Rewriter *r) {
    g_autoptr(GArray) carried = find_carried(r);
    const uint32_t *values = (const uint32_t *)carried->data;
    begin_unless_inside(r);
    copy(r, (Span){r->outer + 1, r->inner});
    for (unsigned i = 0; i < carried->len; i++) {
        store(r, new_local(r, r->old->code[values[i]].type), r->moved[values[i]]);
    }
    store(r, INNER_TURNS_DONE, constant(r, TYPE_I32, 0));
    end_unless_inside(r, constant(r, TYPE_BOOL, false));

    for (unsigned i = 0; i < carried->len; i++) {
        const Instruction *step = &r->old->code[values[i]];
        r->moved[values[i]] = step->op == OP_CONSTANT ? add(r, *step) : load(r, STATE_COUNT + i);
    }
}

static void write_turns(Rewriter *r) {
    r->turns = begin_loop(r, MOST_TURNS_AT_A_TIME);
    set_flag(r, IS_INSIDE, false);
    uint32_t done = load(r, INNER_TURNS_DONE);
    exit_if(r, with_constant(r, OP_LE, r->old->code[r->inner].immediate, done));
    r->moved[r->inner] = done;
    copy(r, (Span){r->inner + 1, end_of(r->old, r->inner)});
    store(r, INNER_TURNS_DONE, with_constant(r, OP_ADD, 1, done));
    set_flag(r, IS_INSIDE, true);
    end_loop(r);
}

static void write_after(Rewriter *r) {
    begin_unless_inside(r);
    copy(r, (Span){end_of(r->old, r->inner) + 1, end_of(r->old, r->outer)});
    uint32_t next = with_constant(r, OP_ADD, 1, r->moved[r->outer]);
    store(r, OUTER_TURN, next);
    end_unless_inside(r, with_constant(r, OP_LE, r->old->code[r->outer].immediate, next));
}

/* Two loops stand for "forever": together they have more turns than the old two. */
static void write_code(Rewriter *r) {
    copy(r, (Span){0, r->outer});
    store(r, OUTER_TURN, constant(r, TYPE_I32, 0));
    set_flag(r, IS_INSIDE, false);
    begin_loop(r, INT32_MAX);
    begin_loop(r, INT32_MAX);
    r->moved[r->outer] = load(r, OUTER_TURN);
    write_before(r);
    write_turns(r);
    write_after(r);
    end_loop(r);
    exit_if(r, load(r, IS_OVER));
    end_loop(r);
    copy(r, (Span){end_of(r->old, r->outer) + 1, r->old->code_length});
}

/* The sum of the two wastes is least when the waiting costs as much as the code round the loop. */
static double turns_worth_waiting(const Program *program, uint32_t outer, uint32_t inner) {
    uint32_t inner_end = end_of(program, inner);
    double turn = 1 + span_cost(program, (Span){inner + 1, inner_end}, MOST_COST);
    double rest = 1 + span_cost(program, (Span){outer + 1, inner}, MOST_COST) +
                  span_cost(program, (Span){inner_end + 1, end_of(program, outer)}, MOST_COST);
    return rest / turn;
}

static Program *rewrite(const Program *old, uint32_t outer, uint32_t inner, Pause *pause) {
    g_autofree uint32_t *moved = g_new0(uint32_t, old->code_length);
    Rewriter *r = &(Rewriter){
        .old = old,
        .outer = outer,
        .inner = inner,
        .code = g_array_new(false, false, sizeof(Instruction)),
        .locals = g_array_new(false, false, sizeof(Array)),
        .moved = moved,
    };
    g_array_append_vals(r->locals, old->locals, old->local_count);
    for (State state = 0; state < STATE_COUNT; state++) {
        new_local(r, state < IS_INSIDE ? TYPE_I32 : TYPE_BOOL);
    }
    write_code(r);
    *pause = (Pause){r->turns, turns_worth_waiting(old, outer, inner)};

    g_autoptr(Program) program = g_memdup2(old, sizeof *old);
    program->code_length = r->code->len;
    program->code = (Instruction *)g_array_free(r->code, false);
    program->local_count = r->locals->len;
    program->locals = (Array *)g_array_free(r->locals, false);
    program->tables = g_memdup2(old->tables, old->table_count * sizeof(Array));
    program->table_data = g_memdup2(old->table_data, old->table_words * sizeof(uint64_t));
    program->banks = g_memdup2(old->banks, old->bank_count * sizeof(Bank));
    program->externs = g_memdup2(old->externs, old->extern_count * sizeof(Extern));
    /* It may have grown past a limit. */
    return program_validate(program, nullptr) ? g_steal_pointer(&program) : nullptr;
}

/* Of the loops that stand directly in `outer` and that lanes leave apart, the longest; or 0. */
static uint32_t find_inner(const Program *program, const bool *varies, uint32_t outer) {
    uint32_t inner = 0;
    uint64_t most_turns = 1;
    for (uint32_t at = outer + 1; at < end_of(program, outer); at++) {
        const Instruction *step = &program->code[at];
        if (step->op == OP_LOOP && varies[step->partner] && step->immediate > most_turns) {
            inner = at;
            most_turns = step->immediate;
        }
        at = step->op == OP_LOOP || step->op == OP_IF ? end_of(program, at) : at;
    }
    return inner;
}

Program *refilled_program(const Program *program, const bool *varies, Pause *pause) {
    for (uint32_t at = 0; at < program->code_length; at++) {
        const Instruction *step = &program->code[at];
        bool repeats = step->op == OP_LOOP && step->immediate > 1;
        uint32_t inner = repeats ? find_inner(program, varies, at) : 0;
        if (inner) {
            return rewrite(program, at, inner, pause);
        }
    }
    return nullptr;
}
