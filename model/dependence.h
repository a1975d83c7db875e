/* How each value of the form depends on one seed: whether it moves with it, and whether it can
   jump. A jump starts where a value that moves may cross a threshold, and spreads to all that is
   computed from it or under it, unless it is provably just a kink. */
#pragma once

#include "model/derivative.h"
#include "model/law.h"

typedef LIST(NodeSpan) Spans;
typedef struct Dependences Dependences;

/* Of the form as it stands. `tangents` are the nodes that earlier derivatives built. */
Dependences *dependences_on(Elaborator *e, const Node *seed, Spans tangents);

const Node *seed_of(const Dependences *dependences);
bool node_moves(const Dependences *dependences, const Node *node);

/* The node where a jump of the value starts, or NULL. */
const Node *jump_in(const Dependences *dependences, Value value);

/* A twin that is never shared with a switch of another kind. */
Scalar switch_of_kind(Builder *builder, Scalar value, SwitchKind kind);
bool is_seam(const Node *node);
