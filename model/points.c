#include "model/points.h"

#include <math.h>

#include "model/directions.h"
#include "model/grid.h"

struct Points {
    Elaborator *e;
    const Form *form;
    Storage *dimension; /* of the next coordinate */

    /* Sobol digits are kept in reverse order, in a column for each dimension. */
    uint32_t columns;
    Storage *directions; /* a row of zeros, then a row for each bit of the index */
    Storage *digits;
    Storage *addends; /* with the factors, the key of each column's scrambling */
    Storage *factors;
    Storage *scrambled; /* the sample's coordinates */

    Grid *grid; /* NULL under `sobol` */
};

static void warn(Form *form, const char *warning) {
    APPEND(form->builder->context, form->warnings, warning);
}

static void fit_sobol(Form *form, const Survey *survey) {
    Context *context = form->builder->context;
    if (survey->draws_vary) {
        warn(form, "draws in a loop of random length (as a gamma of random shape has), or in a "
                   "loop inside an `if`, are "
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

static Storage *direction_table(Builder *builder, Type type, uint32_t columns) {
    uint32_t cells = (SOBOL_DIGITS + 1) * columns;
    uint64_t *table = NEW(builder->context, uint64_t, cells);
    for (uint32_t column = 0; column < columns; column++) {
        uint64_t directions[SOBOL_DIGITS];
        sobol_directions(column, directions);
        for (uint32_t k = 0; k < SOBOL_DIGITS; k++) {
            table[(k + 1) * columns + column] = reversed_bits(directions[k]) & type_mask(type);
        }
    }
    return new_table(builder, type, table, cells);
}

static Storage *new_columns(const Points *points, Type type) {
    Storage *columns = new_local(points->e->builder, type, points->columns);
    carry_local(columns);
    return columns;
}

static Scalar direction_at(const Points *points, Scalar row, Scalar column) {
    Builder *builder = points->e->builder;
    return build_load(builder, points->directions,
                      cell_in_row(builder, row, points->columns, column));
}

static Scalar flip_digits(const Points *points, Scalar column, Scalar flips) {
    Builder *builder = points->e->builder;
    Scalar digits =
        build_binary(builder, OP_XOR, build_load(builder, points->digits, column), flips);
    build_store(builder, points->digits, column, digits);
    return digits;
}

/* The first point of a block has the directions of each bit of the block's number. */
static void go_to_block(const Points *points, Scalar block, uint32_t first_bit) {
    Builder *builder = points->e->builder;
    Scalar zero = constant_bits(TYPE_I64, 0);
    Scalar bit = begin_loop(builder, SOBOL_DIGITS - first_bit);
    Scalar rest = build_binary(builder, OP_SHR, block, build_convert(builder, TYPE_I64, bit));
    build_exit(builder, build_binary(builder, OP_EQ, rest, zero));
    Scalar lowest = build_binary(builder, OP_AND, rest, constant_bits(TYPE_I64, 1));
    Scalar mask =
        build_convert(builder, points->digits->type, build_binary(builder, OP_SUB, zero, lowest));
    Scalar row = build_binary(builder, OP_ADD, bit, index_at(first_bit + 1));
    for (Each each = each_of_few(builder, points->columns); each_next(&each);) {
        Scalar direction = direction_at(points, row, each.index);
        flip_digits(points, each.index, build_binary(builder, OP_AND, direction, mask));
    }
    end_region(builder);
}

static void make_keys(const Points *points, Value replicate) {
    Builder *builder = points->e->builder;
    Value seed = scalar_value(build_source(builder, OP_SEED));
    for (Each each = each_of_few(builder, points->columns); each_next(&each);) {
        Value word =
            CALL_PRELUDE(points->e, "sobol_key", seed, replicate, scalar_value(each.index));
        Scalar addend = build_convert(builder, points->digits->type, word.scalar);
        Scalar factor = CALL_PRELUDE(points->e, "scrambling_factor", scalar_value(addend)).scalar;
        build_store(builder, points->addends, each.index, addend);
        build_store(builder, points->factors, each.index, factor);
    }
}

static void begin_sobol(Points *points, uint32_t stream_length) {
    Elaborator *e = points->e;
    const Form *form = points->form;
    Type type = form->arithmetic == ARITHMETIC_F64 ? TYPE_I64 : TYPE_I32;
    points->columns = CLAMP(form->dimensions, 1, SOBOL_DIMENSIONS);
    points->directions = direction_table(e->builder, type, points->columns);
    points->digits = new_columns(points, type);
    points->addends = new_columns(points, type);
    points->factors = new_columns(points, type);
    points->scrambled = new_columns(points, type);

    Value stream = scalar_value(build_source(e->builder, OP_STREAM));
    Value replicates = scalar_value(real(form->replicates));
    Value replicate = CALL_PRELUDE(e, "replicate_of", stream, replicates);
    Value block = CALL_PRELUDE(e, "block_of", stream, replicate, replicates);
    go_to_block(points, block.scalar, g_bit_storage(stream_length) - 1);
    make_keys(points, replicate);
}

/* All coordinates are scrambled before any is used. Two short chains of operations overlap better
   than one long one, and the code stands once however many draws the model writes out. */
static void go_to_point(const Points *points, Scalar sample) {
    Builder *builder = points->e->builder;
    Scalar row = CALL_PRELUDE(points->e, "sobol_row", scalar_value(sample)).scalar;
    for (Each each = each_of_few(builder, points->columns); each_next(&each);) {
        Scalar digits = flip_digits(points, each.index, direction_at(points, row, each.index));
        Value addend = scalar_value(build_load(builder, points->addends, each.index));
        Value factor = scalar_value(build_load(builder, points->factors, each.index));
        Value scrambled =
            CALL_PRELUDE(points->e, "scrambled", scalar_value(digits), addend, factor);
        build_store(builder, points->scrambled, each.index, scrambled.scalar);
    }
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
        go_to_point(points, sample);
    }
}

static Value sobol_coordinate(Points *points, Generator *generator, Scalar dimension) {
    Builder *builder = points->e->builder;
    Scalar scrambled = build_load(builder, points->scrambled, dimension);
    if (points->form->dimensions > SOBOL_DIMENSIONS) {
        Scalar word = build_convert(builder, scrambled.type, generator_word(generator).scalar);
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
