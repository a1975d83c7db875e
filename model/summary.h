/* How samples reach the tally: the programs of a job and of its pilot. base/outputs.h has the
   layout of their banks. */
#pragma once

#include "model/lower.h"

Program *summing_program(Lowering *lowering, uint32_t stream_length, const Layout *layout);
Program *pilot_program(Lowering *lowering, uint32_t stream_length, uint32_t pilot_samples,
                       const Layout *layout);
