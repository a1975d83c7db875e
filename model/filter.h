/* The yes/no filter. A sample's outputs are decided from sketches in f32, which take half the
   instructions. Only where a comparison is too close for their proved errors (sketch.h) is the
   sample computed in f64. So no count changes. */
#pragma once

#include "model/lower.h"

typedef struct Filter Filter;

/* NULL unless all outputs are yes/no, all that they need has a sketch, and doubt will be rare. */
Filter *filter_new(Lowering *l);

/* Call it once the sample is lowered. It replaces the values of the outputs, which leaves their f64
   arithmetic to a rare branch; sink.h moves it there. */
void filter_sample(Lowering *l, Filter *filter);
