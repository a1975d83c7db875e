/* Control variates: an output's mean, corrected by how far the means of others stray from their
   known values. The coefficients are those of least squares, over the job's own samples. */
#pragma once

#include "tally/blend.h"

/* Corrects an estimate_uncontrolled(), by those of the output's controls that the samples support.
   Unless it has no error bar, adds the means that it then rests on to `blend`. */
void regression_apply(Estimate *estimate, Reading reading, const Output *output, Blend *blend);
