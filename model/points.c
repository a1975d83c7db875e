#include "model/points.h"

#include <math.h>

#include "model/directions.h"
#include "model/grid.h"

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

    Grid *grid; /* NULL under `sobol` */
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

Points *points_begin(Elaborator *e, const Form *form, uint32_t stream_length) {
    Points *points = NEW(e->context, Points, 1);
    *points = (Points){e, form, .dimension = new_local(e->builder, TYPE_I32, 1)};
    carry_local(points->dimension);
    if (form->sampler == SAMPLER_SOBOL) {
        begin_sobol(points, stream_length);
    } else {
        points->grid = grid_begin(e, form);
    }
    return points;
}

void points_start_sample(Points *points, Scalar sample, Scalar number) {
    Builder *builder = points->e->builder;
    build_store(builder, points->dimension, index_at(0), index_at(0));
    if (points->grid) {
        grid_start_sample(points->grid, number);
    } else {
        Scalar row = CALL_PRELUDE(points->e, "sobol_row", scalar_value(sample)).scalar;
        points->row_start = build_binary(builder, OP_MUL, row, index_at(points->columns));
    }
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
    if (points->grid) {
        Value share = grid_share(points->grid, dimension, !from_share[kind]);
        return (from_share[kind] ? CALL_PRELUDE(e, from_share[kind], share) : share).scalar;
    }
    Value digits = sobol_coordinate(points, generator, dimension);
    return CALL_PRELUDE(e, from_digits[kind], digits, generator->spare, scalar_value(dimension))
        .scalar;
}
