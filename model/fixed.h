/* The `fixed` arithmetic: rewrites an analysed form so that it computes with integers alone. */
#pragma once

#include "model/form.h"

/* Outputs and variables become f64 at the very end, which is exact. */
void make_fixed(Form *form, uint32_t fraction_bits);
