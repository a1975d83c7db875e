/* Builds the model form, and later the program, as a tree of regions.

   Arithmetic is simplified as it is built: constants fold, equal nodes are shared, and a node goes
   outside every loop that it does not depend on. Each node carries its range. */
#pragma once

#include "model/context.h"
#include "model/evaluate.h"
#include "model/range.h"

typedef struct Node Node;
typedef struct Region Region;

/* One value: a node's result, or a constant, which needs no node. */
typedef struct {
    Type type;
    Node *node; /* NULL for a constant */
    uint64_t bits;
} Scalar;

/* A local, or a table if it has data. */
typedef struct {
    Type type;
    uint32_t length;
    const uint64_t *data;
    Range range;  /* of all that it may hold */
    bool written; /* until then, the range means nothing */
    bool settled; /* the range already allows for every store */
    bool random;  /* may depend on a draw; found by the analysis */
} Storage;

struct Node {
    Op op;
    Type type;
    Scalar operands[3];
    uint64_t immediate;
    Storage *storage;
    Region *body; /* of an `if` or a loop */

    uint32_t cost;      /* of a call; other nodes have that of their operation */
    const char *factor; /* of a draw; see factors.h */
    Node *leading;      /* of a lowered uniform: i32(it * 2^31), where that is cheaper than it */

    uint32_t id;
    Place place;   /* the text that it was built for */
    Region *scope; /* where its value may be used; NULL once it is undone */
    Range range;
    bool rare;      /* a condition that hardly ever holds, so its branch is always worth skipping */
    bool invariant; /* the same in every sample; see invariant.h */
    bool dithered;  /* its low bits are noise from a continuous draw */
    bool random;    /* may depend on a draw; found by the analysis */
};

typedef LIST(Node *) NodeList;

struct Region {
    Region *parent;
    Node *control; /* its `if` or loop; NULL for the root */
    uint32_t depth;
    bool open;
    NodeList nodes;
};

typedef LIST(Extern) ExternList;

typedef struct {
    Context *context;
    Region *root;
    Region *current;
    GHashTable *shared;
    uint32_t node_count;
    uint64_t cost; /* of all nodes built, each counted once */
    ExternList externs;

    /* The model form keeps a value that its range decides, such as `z < 5000`: it still depends on
       a draw, and its error bar must say so. In return it does not mind the sign of a zero. */
    bool is_form;
    bool merges_roundings; /* where the draws' noise hides them; see simplify.c */

    /* Under `fixed` any operation can make a sample invalid, so none may run before its time. */
    bool keeps_order;

    /* Under `f32` the model's own code is narrow: where f32 meets f64, f32 wins. */
    bool is_narrow;
    const Place *place;
    const char *factor; /* of the draws being built */
} Builder;

Builder *builder_new(Context *context);

static inline Scalar constant_bits(Type type, uint64_t bits) {
    return (Scalar){.type = type, .bits = bits};
}

static inline Scalar constant_of(Type type, double number) {
    return constant_bits(type, type == TYPE_BOOL ? number != 0 : bits_of_number(type, number));
}

static inline Scalar real(double number) {
    return constant_of(TYPE_F64, number);
}

static inline Scalar index_at(uint32_t position) {
    return constant_bits(TYPE_I32, position);
}

static inline Scalar boolean(bool truth) {
    return constant_bits(TYPE_BOOL, truth);
}

static inline bool is_constant(Scalar value) {
    return !value.node;
}

static inline double number_of(Scalar constant) {
    return number_of_bits(constant.type, constant.bits);
}

static inline bool is_number(Scalar value, double number) {
    return is_constant(value) && number_of(value) == number;
}

static inline bool is_op(Scalar value, Op op) {
    return value.node && value.node->op == op;
}

static inline bool same_scalar(Scalar a, Scalar b) {
    return a.type == b.type && a.node == b.node && a.bits == b.bits;
}

static inline Scalar result_of(Node *node) {
    return (Scalar){.type = node->type, .node = node};
}

static inline bool is_loop_body(const Region *region) {
    return region->control && region->control->op == OP_LOOP;
}

uint32_t cost_of(const Node *node);

Range range_of(Scalar value);

/* Of an arithmetic node, from the ranges that its operands have now. */
Range range_from_operands(const Node *node);

/* Tells the builder what it could not work out. It must hold wherever the value is computed. */
Scalar narrowed(Builder *builder, Scalar value, Range range);

/* Arithmetic, simplified. Operands have the types that the validator asks for. */
Scalar build(Builder *builder, Op op, Type type, Scalar a, Scalar b, Scalar c);
Scalar build_unary(Builder *builder, Op op, Scalar a);
Scalar build_binary(Builder *builder, Op op, Scalar a, Scalar b);
Scalar build_fma(Builder *builder, Scalar a, Scalar b, Scalar c);
Scalar build_select(Builder *builder, Scalar condition, Scalar a, Scalar b);
Scalar build_convert(Builder *builder, Type type, Scalar a);
Scalar build_not(Builder *builder, Scalar a);

/* A pure node exactly as given, or its twin if one is in scope. */
Scalar build_node(Builder *builder, Node node);

/* OP_SEED, OP_STREAM or OP_LENGTH. */
Scalar build_source(Builder *builder, Op op);

/* A node that acts, such as a check or a tally. It stays where it is put. */
void build_effect(Builder *builder, Op op, uint64_t immediate, Scalar a, Scalar b);

/* It goes outside any `if`, so that a branch does not change how many words a sample takes. */
Scalar build_draw(Builder *builder, uint64_t kind, Range range);

Storage *new_local(Builder *builder, Type type, uint32_t length);
Storage *new_table(Builder *builder, Type type, const uint64_t *data, uint32_t length);

/* Says that a loop will carry the local, so loads may see stores that are not yet built. */
void carry_local(Storage *local);

/* Indices are i32 and count from 0. */
Scalar build_load(Builder *builder, Storage *storage, Scalar index);
Node *build_store(Builder *builder, Storage *local, Scalar index, Scalar value);

/* Calls the extern of that number, which reads the frame and writes to it. */
void build_extern(Builder *builder, uint32_t number, Storage *frame);

/* Whether the value may be used at this point. */
bool is_in_scope(Scalar value);

/* The region for a node that needs only values from that depth: outside all deeper loops. */
Region *hoisted_region(const Builder *builder, uint32_t depth);

void begin_if(Builder *builder, Scalar condition);

/* Returns the number of the turn. */
Scalar begin_loop(Builder *builder, uint32_t most_turns);
void build_exit(Builder *builder, Scalar condition);

/* Ends an `if` or a loop. */
void end_region(Builder *builder);

/* If the open `if` holds only cheap arithmetic and checks, ends it with the arithmetic moved in
   front, where later nodes can use it. Otherwise returns false and changes nothing. */
bool end_if_by_flattening(Builder *builder);

typedef struct {
    uint32_t node_count;
    uint64_t cost;
} Mark;

Mark builder_mark(const Builder *builder);

/* Removes all that was built since the mark. The same regions must be open. */
void builder_undo(Builder *builder, Mark mark);
