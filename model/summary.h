/* How samples reach the tally: the programs of a job and of its pilot. base/outputs.h has the
   layout of their banks. */
#pragma once

#include "model/lower.h"

Program *summing_program(Lowering *lowering, uint32_t stream_length, const Output *outputs);
Program *pilot_program(Lowering *lowering, uint32_t stream_length, uint32_t pilot_samples);
