/* What an expression gives: one number or an array of them. Short arrays are lists of scalars,
   which cost nothing at run time; long ones live in a local and are worked on by loops. */
#pragma once

#include "model/builder.h"

/* Work on an array up to this long is written out element by element. */
enum { SHORT_ARRAY = 16 };

typedef struct Variable Variable;

typedef struct {
    Shape shape;
    Scalar *items;         /* NULL if the elements are in `storage` */
    Storage *storage;      /* beside `items`, a copy of them for indices that are not constant */
    Node *copied;          /* the last store of that copy, which is good while this is in scope */
    const Variable *owner; /* the only one that may change it in place */
} Tensor;

/* At most one part is set. */
typedef struct {
    Scalar scalar;
    Tensor *tensor;
    const char *text;
} Value;

static inline Value scalar_value(Scalar scalar) {
    return (Value){.scalar = scalar};
}

static inline Value tensor_value(Tensor *tensor) {
    return (Value){.tensor = tensor};
}

static inline bool has_value(Value value) {
    return value.scalar.type != TYPE_NONE || value.tensor || value.text;
}

static inline bool same_value(Value a, Value b) {
    return same_scalar(a.scalar, b.scalar) && a.tensor == b.tensor && a.text == b.text;
}

static inline bool is_in_memory(Value value) {
    return value.tensor && !value.tensor->items;
}

#define SINGLE_NUMBER ((Shape){0, 1, 1})

/* The rank of a complex number; that of a complex vector is one more. See complex.h. */
enum { RANK_COMPLEX = 3 };

static inline bool is_complex(Shape shape) {
    return shape.rank >= RANK_COMPLEX;
}

static inline Shape vector_shape(uint32_t length) {
    return (Shape){1, length, 1};
}

static inline Shape shape_of(Value value) {
    return value.tensor ? value.tensor->shape : SINGLE_NUMBER;
}

static inline bool same_shape(Shape a, Shape b) {
    return a.rank == b.rank && a.rows == b.rows && a.columns == b.columns;
}

static inline uint32_t size_of(Shape shape) {
    return shape.rows * shape.columns;
}

/* "a single number", "a vector of 3" or "a 2 by 3 matrix". */
const char *describe_shape(Context *context, Shape shape);

/* "x", "u[2]" or "m[1,3]", for a position from 0. */
char *element_name(Context *context, const char *name, Shape shape, uint32_t position);

/* Whether every element is a constant. */
bool is_known(Value value);

/* Of all its elements. */
Range range_of_value(Value value);

/* Visits each position: `for (Each each = each_of(builder, n); each_next(&each);)`. Unless it is
   unrolled, the body runs once, inside a loop of the program. */
typedef struct {
    Builder *builder;
    uint32_t count;
    bool unrolled;
    uint32_t visited;
    Scalar index; /* i32, from 0 */
} Each;

Each each_of(Builder *builder, uint32_t count);

/* For long work on each: beyond so many it goes in a loop, which compiles far sooner. */
enum { MOST_WRITTEN_OUT = 3 };
Each each_of_few(Builder *builder, uint32_t count);

bool each_next(Each *each);

/* Its position in a matrix that is laid out row by row. */
Scalar cell_in_row(Builder *builder, Scalar row, uint32_t columns, Scalar column);

/* Empty: fill it with put_element. Only a listed one needs constant positions. */
Tensor *tensor_new(Context *context, Shape shape, bool listed);
Value vector_of(Context *context, const Scalar *items, uint32_t count);

/* A single number stands for an array full of it. */
Scalar element_of(Builder *builder, Value value, Scalar position);
void put_element(Builder *builder, Tensor *tensor, Scalar position, Scalar element);

Tensor *listed_copy(Context *context, const Tensor *listed);
Tensor *memory_for(Builder *builder, Value array); /* of its shape and type, but empty */
Tensor *memory_copy(Builder *builder, Value array);
void copy_into(Builder *builder, Tensor *memory, Value value);

/* A truth value becomes 0 or 1. */
Scalar as_number(Builder *builder, Scalar value);

/* The type in which two operands meet: a constant takes that of the other, and f32 wins over f64.
 */
Type common_type(Context *context, Scalar a, Scalar b);

/* Whether it may be converted silently when it is stored. */
bool can_become(Scalar value, Type type);

/* Of a new local for values of this type. */
Type stored_type(const Builder *builder, Type type);
