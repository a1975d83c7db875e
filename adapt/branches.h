/* The separate ways in which an event can happen, such as the cut sets of a fault tree. Each is
   pursued by itself, so that one whose margin is in small units cannot hide another. */
#pragma once

#include "base/proposal.h"

/* Of GArray: the gates that must all hold for each way, as uint32_t. Past `most` ways, the
   remaining alternatives are left as they are. */
GPtrArray *branches_of(const Problem *problem, uint32_t output, uint32_t most);

/* How far each of `count` rows of a round's results is from making the output yes in that way: 0
   exactly where it does, and infinite for an invalid sample. Only their order has a meaning. */
double *branch_shortfalls(const Problem *problem, uint32_t output, const GArray *gates,
                          const double *rows, uint32_t count);
