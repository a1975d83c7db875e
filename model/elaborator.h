/* The elaborator runs a syntax tree at compile time. What is constant is computed, functions are
   inlined, and the rest is built as nodes. It makes the model form from a user's text, and then
   serves lowering, which calls the prelude through it. */
#pragma once

#include "model/ast.h"
#include "model/capacity.h"
#include "model/form.h"

/* Each is more certain than the one before. */
typedef enum {
    VARIABLE_UNSET,
    VARIABLE_MISSHAPEN, /* its shape depends on the path taken */
    VARIABLE_PARTLY_SET,
    VARIABLE_SET_UNLESS_JUMPED, /* on every path that has not left the loop's turn */
    VARIABLE_SET,
} Certainty;

typedef struct Origin Origin;

struct Variable {
    Value value;
    Certainty certainty;
    bool drawn_in_parts; /* by `x[i] ~`, since it was last set whole */
    Origin *origin;      /* if it was drawn whole; see law.h */
};

typedef struct RolledLoop RolledLoop;
typedef struct Inputs Inputs;
typedef struct Derivatives Derivatives;

/* A loop that is being run. */
typedef struct LoopLink {
    const Stmt *stmt;
    RolledLoop *rolled; /* NULL while it is being unrolled */
    struct LoopLink *outer;
} LoopLink;

/* One call of a function, or a module's statements. */
typedef struct Frame {
    const Function *function;
    bool in_prelude;
    bool low_level;
    Variable *variables; /* by slot */
    struct Frame *caller;
    uint32_t depth;
    uint32_t serial;
    const Region *region; /* where the call began */
    LoopLink *loops;      /* the innermost first */
} Frame;

typedef struct {
    Context *context;
    Builder *builder;
    Form *form; /* NULL while lowering, like the next four */
    const Module *model;
    Frame *model_frame;
    bool *was_read; /* by slot of the model's frame */
    bool *was_drawn;
    Arithmetic arithmetic;
    Inputs *inputs;           /* NULL unless they are to be reported */
    Derivatives *derivatives; /* NULL unless the model takes any */
    Frame *prelude_frame;
    Frame *frame;
    Place place; /* the user's text being run, even while inside the prelude */

    uint32_t depth; /* of recursion */
    uint64_t steps;
    uint32_t frames_made;
    struct {
        Variable *variables;
        uint32_t capacity;
    } spare[MOST_NESTING + 1]; /* for the frame at each depth */

    uint32_t attempts;      /* loops being unrolled on trial */
    GHashTable *too_long;   /* from such a loop to the frame in which the trial failed */
    double enclosing_turns; /* how often the code being built can run in one sample */

    Value score;       /* that `correlate` gives to the distribution being run, if any */
    GHashTable *memos; /* see routine.h */
} Elaborator;

/* elaborator.c */

Elaborator *elaborator_new(Builder *builder);

/* For a routine of the outer one's model. It leaves long loops to the interpreter. */
Elaborator *elaborator_aside(const Elaborator *outer, Builder *builder);

/* The frame starts with no variable set. Only one at each depth is alive at a time. */
void enter_frame(Elaborator *e, Frame *frame, const Function *function, bool in_prelude);

/* Bounds the recursion and the work, and notes the place. Undo it with `e->depth--`. */
void descend(Elaborator *e, Place place);
void note_place(Elaborator *e, Place place);

/* The prelude's loops and arrays up to this long are folded however little time is left, so that
   a maths function of a constant is always a constant. */
enum { ALWAYS_FOLDED = 64 };

/* Whether there is time left to compute so many more steps at compile time. */
bool can_afford(const Elaborator *e, uint64_t steps);

#define REJECT(e, ...) fault((e)->context, (e)->place, __VA_ARGS__)

/* "; did you mean `name`?", or "" for NULL. */
const char *did_you_mean(Elaborator *e, const char *name);

/* The sample is invalid unless the condition holds. If it never can, the model is refused. */
void require(Elaborator *e, Scalar condition, const char *message);
void require_not_nan(Elaborator *e, Scalar value, const char *message);
void require_whole(Elaborator *e, Scalar value, const char *message);
void require_turns(Elaborator *e, Scalar condition, const char *message);
void require_result(Elaborator *e, Scalar condition, const char *extern_name);

/* variable.c */

Variable *variable_at(const Elaborator *e, uint32_t slot);
const char *name_at(const Elaborator *e, uint32_t slot);
Value value_of_name(Elaborator *e, uint32_t slot);
void assign(Elaborator *e, uint32_t slot, Value value);

/* Gives the variable's array a local of its own, which any index can change in place. */
void move_to_memory(Elaborator *e, Variable *variable);

Variable *save_variables(Elaborator *e, SlotList slots);
void restore_variables(Elaborator *e, SlotList slots, const Variable *saved);

/* index.c */

/* What indices pick from an array: one element or, if `shape` says so, a row from there on. */
typedef struct {
    Scalar position;
    Shape shape;
} Selection;

Selection select_part(Elaborator *e, Value array, const Value *indices, uint32_t count);
Value read_part(Elaborator *e, Value array, Selection part);
void write_part(Elaborator *e, uint32_t slot, Selection part, Value value);

/* The shape with these sizes, which must be whole constants. */
Shape shape_with_sizes(Elaborator *e, const Value *sizes, uint32_t count);

/* expression.c */

Value evaluate_expression(Elaborator *e, const Expr *expr);
Value *evaluate_all(Elaborator *e, Expr *const *exprs, uint32_t count);
Scalar evaluate_condition(Elaborator *e, const Expr *expr);

/* Among the variables of the model's frame or the prelude's, from wherever the elaborator is. */
Value evaluate_in_module(Elaborator *e, const Frame *module, const Expr *expr);

/* `what` names the value in the error if it is an array. */
Scalar single_number(Elaborator *e, Value value, const char *what);

/* In the model's arithmetic: under `f32`, a float that is no constant is rounded to that. */
Scalar working_number(Elaborator *e, Scalar value);

/* operator.c */

/* A function of up to three scalars, to be applied element by element. */
typedef struct {
    Scalar (*apply)(Elaborator *e, const Scalar *operands, int variant);
    int variant;
    uint32_t arity;
    uint32_t steps; /* that one application takes, if more than a few */
} Mapping;

Value map_elements(Elaborator *e, Mapping mapping, const Value *operands);

/* The same, but an f64 result stays that even under `f32`. */
Value map_in_f64(Elaborator *e, Mapping mapping, const Value *operands);

/* The shape of the arrays among them, which must agree. */
Shape common_shape(Elaborator *e, const Value *values, uint32_t count);

/* An instruction whose operands are first brought to one numeric type. */
Scalar apply_op(Elaborator *e, const Scalar *operands, int op);

Value operate(Elaborator *e, TokenKind operation, Value left, Value right);
Value negate(Elaborator *e, Value value);
Value truth_of(Elaborator *e, Value value, bool inverted);
Value select_values(Elaborator *e, Value condition, Value taken, Value otherwise);

/* branch.c */

typedef struct {
    Value value;     /* from inside the branch; afterwards, the merged value */
    Value otherwise; /* for where the branch is not taken; without one, any value will do there */
} Merge;

/* Ends the open `if`, and makes the values usable after it. */
void close_branch(Elaborator *e, Merge *merges, uint32_t count);

/* A local that holds `initial` from just before the open region. */
Storage *local_before_region(Builder *builder, Type type, Scalar initial);

/* A constant that adds nothing to the value's range. */
Scalar placeholder_for(const Builder *builder, Scalar value);

void run_if(Elaborator *e, const Stmt *stmt);

/* Runs the block where none of the jumps, a set of flags, has been taken. */
void run_unless_jumped(Elaborator *e, unsigned jumps, Block block);
Scalar has_jumped(Elaborator *e, unsigned jumps);

/* loop.c */

void run_loop(Elaborator *e, const Stmt *stmt);

/* Where possible, makes the samples that have jumped leave the loop right here. */
bool leave_loop_here(Elaborator *e);

/* statement.c and draw_statement.c */

void run_block(Elaborator *e, Block block);
void run_draw(Elaborator *e, const Stmt *stmt);

/* correlate.c */

bool is_correlation(const Elaborator *e, const Stmt *stmt);

/* Runs the `correlate` statements at the block's start as one. Returns how many there were. */
uint32_t run_correlations(Elaborator *e, Block block);

/* call.c */

/* Gives no value if the function returns none. */
Value evaluate_call(Elaborator *e, const Expr *call);

/* Puts the call's arguments in the order of the parameters, with NULL for each left to its
   default. Returns NULL and explains why if they do not fit. */
const Expr **match_arguments(Elaborator *e, const Function *function, ExprList arguments,
                             const char **why_not, Place *where);
Value *evaluate_arguments(Elaborator *e, const Function *function, const Expr **matched);
Value run_function(Elaborator *e, const Function *function, const Value *arguments);

/* Matches and evaluates them, or refuses the model. */
const Value *arguments_of_call(Elaborator *e, const Function *function, const Expr *call);

/* As in `normal(mean, sd)`, with `mark` after each parameter. */
const char *signature_of(Elaborator *e, const Function *function, const char *mark);
G_NORETURN void reject_unknown_call(Elaborator *e, const char *name, bool is_drawn);

Value call_prelude(Elaborator *e, const char *name, const Value *arguments, uint32_t count);
#define CALL_PRELUDE(e, name, ...)                                                                 \
    call_prelude(e, name, (Value[]){__VA_ARGS__}, sizeof((Value[]){__VA_ARGS__}) / sizeof(Value))
