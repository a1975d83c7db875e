#include "model/points.h"

#include <math.h>

#include "model/directions.h"

/* Beyond this, an f64 no longer takes a sample's number apart exactly. */
#define MOST_GRID_POINTS 0x1p50

struct Points {
    Elaborator *e;
    const Form *form;
    Storage *dimension; /* of the next coordinate */

    /* Sobol digits are kept in reverse order. A last column stands for all further dimensions. */
    uint32_t columns;
    Value directions; /* a row of zeros, then a row for each bit of the index */
    Value digits;
    Value keys;
    Scalar row_start; /* of the directions that lead to this sample from the one before */

    Value sizes; /* of a grid */
    Storage *rest;
};

static void warn(Form *form, const char *warning) {
    APPEND(form->builder->context, form->warnings, warning);
}

static void fit_sobol(Form *form, const Survey *survey) {
    Context *context = form->builder->context;
    if (survey->draws_vary) {
        warn(form, "draws in a loop of random length, or in a loop inside an `if`, are "
                   "pseudo-random and not Sobol points; the error bar still holds");
    }
    if (form->dimensions > SOBOL_DIMENSIONS) {
        warn(form, format_text(context,
                               "a sample makes %.15g draws, and those past the first %d are "
                               "pseudo-random and not Sobol points; the error bar still holds",
                               survey->fixed_draws, SOBOL_DIMENSIONS));
    }
}

static double power_of(double base, uint32_t exponent) {
    double power = 1;
    for (uint32_t i = 0; i < exponent && power <= 2 * MOST_GRID_POINTS; i++) {
        power *= base;
    }
    return power;
}

/* The most points along each input that the budget pays for. */
static uint64_t side_within(uint64_t budget, uint32_t dimensions) {
    uint64_t side = 0;
    for (uint64_t bit = (uint64_t)MOST_GRID_POINTS; bit > 0; bit /= 2) {
        side += power_of((double)(side + bit), dimensions) <= (double)budget ? bit : 0;
    }
    return side;
}

static void fit_grid(Form *form, const Survey *survey, const ModelSpec *spec) {
    Context *context = form->builder->context;
    if (survey->draws_vary || form->dimensions == 0) {
        fault(context, (Place){},
              "a grid needs draws whose number is fixed, but this model has %s; use `sobol`",
              survey->draws_vary ? "some in a loop of random length" : "none");
    }
    if (spec->grid_count > 0 && spec->grid_count != form->dimensions) {
        fault(context, (Place){}, "\"grid\" has %zu size%s, but a sample makes %.15g draw%s",
              spec->grid_count, spec->grid_count == 1 ? "" : "s", survey->fixed_draws,
              form->dimensions == 1 ? "" : "s");
    }
    uint64_t side = side_within(spec->grid_budget, form->dimensions);
    if (spec->grid_count == 0 && side < 2 && spec->grid_budget > 1) {
        fault(context, (Place){},
              "a sample makes %.15g draws, and the budget does not pay for a grid of even two "
              "points along each; use `sobol`",
              survey->fixed_draws);
    }
    form->grid = NEW(context, double, form->dimensions);
    double points = 1;
    for (uint32_t i = 0; i < form->dimensions; i++) {
        form->grid[i] = (double)(spec->grid_count > 0 ? spec->grid[i] : side);
        points *= form->grid[i];
    }
    if (points > MOST_GRID_POINTS || (double)spec->grid_budget > MOST_GRID_POINTS) {
        fault(context, (Place){}, "a grid may have at most 2^50 points");
    }
    form->grid_points = (uint64_t)points;
}

void fit_points(Form *form, const ModelSpec *spec) {
    Survey survey = survey_of(form->builder->root);
    survey.fixed_draws *= form->studies_sensitivity ? 2 : 1;
    form->dimensions = (uint32_t)fmin(survey.fixed_draws, MOST_ELEMENTS);
    if (form->sampler == SAMPLER_SOBOL) {
        fit_sobol(form, &survey);
    } else if (form->sampler == SAMPLER_GRID) {
        fit_grid(form, &survey, spec);
    }
}

static Value direction_table(Builder *builder, Type type, uint32_t columns) {
    Shape shape = {2, SOBOL_DIGITS + 1, columns};
    uint64_t *table = NEW(builder->context, uint64_t, size_of(shape));
    for (uint32_t column = 0; column + 1 < columns; column++) {
        uint64_t directions[SOBOL_DIGITS];
        sobol_directions(column, directions);
        for (uint32_t k = 0; k < SOBOL_DIGITS; k++) {
            table[(k + 1) * columns + column] = reversed_bits(directions[k]) & type_mask(type);
        }
    }
    Tensor *tensor = tensor_new(builder->context, shape, false);
    tensor->storage = new_table(builder, type, table, size_of(shape));
    return tensor_value(tensor);
}

static Value carried(Builder *builder, Value array) {
    Tensor *memory = is_in_memory(array) ? array.tensor : memory_copy(builder, array);
    carry_local(memory->storage);
    return tensor_value(memory);
}

static void begin_sobol(Points *points, uint32_t stream_length) {
    Elaborator *e = points->e;
    const Form *form = points->form;
    Type type = form->arithmetic == ARITHMETIC_F64 ? TYPE_I64 : TYPE_I32;
    points->columns = MIN(form->dimensions, SOBOL_DIMENSIONS) + 1;
    points->directions = direction_table(e->builder, type, points->columns);

    Value seed = scalar_value(build_source(e->builder, OP_SEED));
    Value stream = scalar_value(build_source(e->builder, OP_STREAM));
    Value replicates = scalar_value(real(form->replicates));
    Value replicate = CALL_PRELUDE(e, "replicate_of", stream, replicates);
    Value block = CALL_PRELUDE(e, "block_of", stream, replicate, replicates);
    Value first_bit = scalar_value(real(g_bit_storage(stream_length) - 1));
    Value digits = CALL_PRELUDE(e, "sobol_digits", points->directions, block, first_bit);
    points->digits = carried(e->builder, digits);
    Value keys = CALL_PRELUDE(e, "sobol_keys", points->directions, seed, replicate);
    points->keys = carried(e->builder, keys);
}

static void begin_grid(Points *points) {
    Builder *builder = points->e->builder;
    Tensor *sizes = tensor_new(builder->context, vector_shape(points->form->dimensions), true);
    for (uint32_t i = 0; i < points->form->dimensions; i++) {
        sizes->items[i] = real(points->form->grid[i]);
    }
    points->sizes = tensor_value(sizes);
    points->rest = new_local(builder, TYPE_F64, 1);
    carry_local(points->rest);
}

Points *points_begin(Elaborator *e, const Form *form, uint32_t stream_length) {
    Points *points = NEW(e->context, Points, 1);
    *points = (Points){e, form, .dimension = new_local(e->builder, TYPE_I32, 1)};
    carry_local(points->dimension);
    if (form->sampler == SAMPLER_SOBOL) {
        begin_sobol(points, stream_length);
    } else {
        begin_grid(points);
    }
    return points;
}

void points_start_sample(Points *points, Scalar sample, Scalar number) {
    Builder *builder = points->e->builder;
    build_store(builder, points->dimension, index_at(0), index_at(0));
    if (points->rest) {
        build_store(builder, points->rest, index_at(0), build_convert(builder, TYPE_F64, number));
    } else {
        Scalar row = CALL_PRELUDE(points->e, "sobol_row", scalar_value(sample)).scalar;
        points->row_start = build_binary(builder, OP_MUL, row, index_at(points->columns));
    }
}

static Value grid_share(Points *points, Scalar dimension) {
    Builder *builder = points->e->builder;
    Value rest = scalar_value(build_load(builder, points->rest, index_at(0)));
    Value size = scalar_value(element_of(builder, points->sizes, dimension));
    Value step = CALL_PRELUDE(points->e, "grid_step", rest, size);
    build_store(builder, points->rest, index_at(0), element_of(builder, step, index_at(1)));
    return scalar_value(element_of(builder, step, index_at(0)));
}

static Value sobol_coordinate(Points *points, Generator *generator, Scalar dimension) {
    Elaborator *e = points->e;
    Builder *builder = e->builder;
    Scalar cell = build_binary(builder, OP_ADD, points->row_start, dimension);
    Scalar digits = build_binary(builder, OP_XOR, element_of(builder, points->digits, dimension),
                                 element_of(builder, points->directions, cell));
    put_element(builder, points->digits.tensor, dimension, digits);
    Value key = scalar_value(element_of(builder, points->keys, dimension));
    Scalar scrambled = CALL_PRELUDE(e, "scrambled", scalar_value(digits), key).scalar;
    if (points->form->dimensions > SOBOL_DIMENSIONS) {
        Scalar word = build_convert(builder, digits.type, generator_word(generator).scalar);
        Scalar is_sobol = build_binary(builder, OP_LT, dimension, index_at(SOBOL_DIMENSIONS));
        scrambled = build_select(builder, is_sobol, scrambled, word);
    }
    return scalar_value(scrambled);
}

Scalar points_draw(Points *points, Generator *generator, DrawKind kind) {
    static const char *const from_share[DRAW_KIND_COUNT] = {
        [DRAW_NORMAL] = "normal_quantile", [DRAW_EXPONENTIAL] = "exponential_of_share"};
    static const char *const from_digits[DRAW_KIND_COUNT] = {"sobol_uniform", "sobol_fine_uniform",
                                                             "sobol_normal", "sobol_exponential"};
    Elaborator *e = points->e;
    Builder *builder = e->builder;
    Scalar dimension = build_load(builder, points->dimension, index_at(0));
    Scalar next = build_binary(builder, OP_ADD, dimension, index_at(1));
    if (points->form->dimensions > SOBOL_DIMENSIONS) {
        next = build_binary(builder, OP_MIN, next, index_at(SOBOL_DIMENSIONS));
    }
    build_store(builder, points->dimension, index_at(0), next);
    if (points->rest) {
        Value share = grid_share(points, dimension);
        return (from_share[kind] ? CALL_PRELUDE(e, from_share[kind], share) : share).scalar;
    }
    Value digits = sobol_coordinate(points, generator, dimension);
    return CALL_PRELUDE(e, from_digits[kind], digits, generator->spare, scalar_value(dimension))
        .scalar;
}
