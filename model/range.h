/* Interval arithmetic on the program's own operations.

   Rounding is monotonic, so a bound computed by the same rounded operation holds exactly, with no
   outward margin. A range holds wherever its value is computed, whichever branch led there. */
#pragma once

#include "model/ir.h"

typedef struct {
    double low; /* the bounds hold whenever the value is not NaN; a zero may have either sign */
    double high;
    bool nan;
    bool whole; /* has no fraction, but may be infinite */
} Range;

Range range_of_type(Type type);
Range range_of_constant(Type type, uint64_t bits);
Range range_hull(Range a, Range b);
Range range_intersection(Range a, Range b);
Range range_abs(Range a);

bool range_contains(Range outer, Range inner);
bool range_is_finite(Range range);

/* For OP_ADD to OP_BITCAST. `same` says that the first two operands are one value. */
Range range_of_arithmetic(Op op, Type type, const Range operands[3], bool same);
