/* A model to first order around its inputs' best estimates, for the GUM's law of propagation. */
#pragma once

#include "model/model.h"

typedef struct {
    char *name; /* with a number, as in `x[2]`, where several draws have one name */
    double estimate;
    double uncertainty;
    double degrees;       /* of freedom; may be infinite */
    double *correlations; /* with each earlier input */
    double *slopes;       /* of each output */
} LinearInput;

typedef struct {
    double *values; /* of the outputs, in the order of model_outputs() */
    GArray *inputs; /* of LinearInput, in the order drawn */
} LinearModel;

/* Always works in f64. Returns NULL and fills `diagnostic` if the model has no such form,
   or if working it out takes more than `fuel` instructions. */
LinearModel *linear_model_new(ModelSpec spec, int64_t fuel, Diagnostic *diagnostic);
void linear_model_free(LinearModel *model);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(LinearModel, linear_model_free)
