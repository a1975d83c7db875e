#include "model/fitted.h"

#include <math.h>

#include "model/fit/score_fit.h"
#include "model/routine.h"

enum { SHAPE_A, SHAPE_B, LOW, HIGH, FORM, PARAMETER, RECIPE_LENGTH };

static Value log_density(Elaborator *e, Value y, const void *argument) {
    const Scalar *recipe = argument;
    return CALL_PRELUDE(e, "offset_log_density", y, scalar_value(recipe[SHAPE_A]),
                        scalar_value(recipe[SHAPE_B]));
}

static Value drawn_value(Elaborator *e, Value y, const void *argument) {
    const Scalar *recipe = argument;
    return CALL_PRELUDE(e, "offset_value", y, scalar_value(recipe[FORM]),
                        scalar_value(recipe[PARAMETER]));
}

static Value centre_array(Elaborator *e, const Centre *centre) {
    const double *powers = centre->count > 0 ? centre->powers : &(double){NAN};
    return constant_array(e, vector_shape(MAX(centre->count, 1)), powers);
}

static Value *fit_parts(Elaborator *e, const Scalar *recipe) {
    Density density = {curve_of(e, log_density, recipe), curve_named(e, "exp"),
                       number_of(recipe[LOW]), number_of(recipe[HIGH])};
    /* Two fifths of this is the error in probability: for `mixed`, a tenth of its draws' bound. */
    double tolerance = e->arithmetic == ARITHMETIC_F64 ? 0x1p-44 : 0x1p-27;
    FitSpec spec = {density, curve_of(e, drawn_value, recipe), curve_named(e, "normal_cdf"),
                    tolerance};
    ScoreFit fit;
    bool fits = score_fit_init(&fit, &spec);
    adopt(e->context, fit.pieces, (GDestroyNotify)g_array_unref);
    if (!fits) {
        REJECT(e, "the shape or the bounds of this distribution are too extreme to draw from");
    }
    Value *parts = NEW(e->context, Value, FIT_PART_COUNT);
    parts[FIT_CENTRE_OF_VALUE] = centre_array(e, &fit.of_value);
    parts[FIT_CENTRE_OF_OFFSET] = centre_array(e, &fit.of_y);
    parts[FIT_PIECES] =
        constant_array(e, (Shape){2, fit.pieces->len, PIECE_COLUMNS}, (double *)fit.pieces->data);
    return parts;
}

Value fitted_part(Elaborator *e, Value recipe, FitPart part) {
    if (!is_known(recipe) || !same_shape(shape_of(recipe), vector_shape(RECIPE_LENGTH))) {
        REJECT(e, "a fit needs a recipe of %d constants", RECIPE_LENGTH);
    }
    void **parts = memo_for(e, "fit", &recipe, 1);
    *parts = *parts ?: fit_parts(e, recipe.tensor->items);
    return ((Value *)*parts)[part];
}
