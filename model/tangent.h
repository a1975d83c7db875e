/* Forward differentiation, in place: each node that the value needs is followed by the nodes of its
   derivative, in the same branch or loop, and each such local gains a twin. */
#pragma once

#include "model/dependence.h"

/* Only the root may be open. */
Value build_tangent(Elaborator *e, const Dependences *dependences, Value value);
