/* IEEE 754 arithmetic from integers alone, rounded to nearest, with subnormals. It serves
   processors whose own floats are missing (RV32I), narrow (AVR) or flush to zero (Epiphany).
   Values are bits, as in evaluate.h, which uses these when SOFT_FLOAT is defined. Freestanding. */
#pragma once

#include "model/ir.h"

/* Any operation from OP_ADD to OP_LE that takes floats of this type. */
uint64_t soft_float_operation(Op op, Type type, uint64_t a, uint64_t b, uint64_t c);

/* At least one of the types is a float. */
uint64_t soft_float_conversion(Type to, Type from, uint64_t a);
