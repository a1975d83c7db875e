#include "model/tilt.h"

#include <string.h>

#include "model/coordinates.h"
#include "model/directions.h"

struct Tilt {
    Value coordinates; /* of the sample being built */
    Storage *table;    /* a round's points, or the map's edges */

    /* A stream has as many strata along each coordinate as it has samples, and they are visited as
       a Sobol net with a random digital shift. */
    Storage *strata;
    Storage *directions; /* a row of zeros, then a row for each bit of the sample's number */
};

static Storage *table_of_numbers(Builder *builder, const double *numbers, uint32_t count) {
    uint64_t *words = NEW(builder->context, uint64_t, count);
    return new_table(builder, TYPE_F64, memcpy(words, numbers, count * sizeof *numbers), count);
}

static Value table_value(Builder *builder, const double *numbers, Shape shape) {
    Tensor *tensor = tensor_new(builder->context, shape, false);
    tensor->storage = table_of_numbers(builder, numbers, size_of(shape));
    return tensor_value(tensor);
}

static Scalar next_number(Lowering *l, DrawKind kind) {
    return build_convert(l->builder, TYPE_F64, draw_next(&l->draws, kind));
}

/* One for each coordinate. A loop takes two at a time, as they come in pairs. */
static Value draw_all(Lowering *l, DrawKind kind) {
    Builder *builder = l->builder;
    uint32_t count = l->form->problem.dimensions;
    Tensor *drawn = tensor_new(builder->context, vector_shape(count), count <= MOST_WRITTEN_OUT);
    uint32_t done = 0;
    if (count > MOST_WRITTEN_OUT) {
        Draws outside = draws_enter(&l->draws, false);
        Scalar pair = begin_loop(builder, count / 2);
        for (uint32_t i = 0; i < 2; i++) {
            put_element(builder, drawn, cell_in_row(builder, pair, 2, index_at(i)),
                        next_number(l, kind));
        }
        end_region(builder);
        l->draws = outside;
        done = count - count % 2;
    }
    for (; done < count; done++) {
        put_element(builder, drawn, index_at(done), next_number(l, kind));
    }
    return tensor_value(drawn);
}

bool tilt_has_strata(const Form *form) {
    return form->method == METHOD_VEGAS && !is_stratified(form->sampler);
}

static void begin_strata(Lowering *l, Tilt *tilt) {
    Builder *builder = l->builder;
    uint32_t columns = l->form->problem.dimensions;
    uint32_t bits = g_bit_storage(l->stream_length) - 1;
    uint32_t cells = (bits + 1) * columns;
    uint64_t *table = NEW(builder->context, uint64_t, cells);
    for (uint32_t column = 0; column < columns; column++) {
        uint64_t directions[SOBOL_DIGITS];
        sobol_directions(column, directions);
        for (uint32_t k = 0; k < bits; k++) {
            table[(k + 1) * columns + column] = directions[k] >> (64 - bits);
        }
    }
    tilt->directions = new_table(builder, TYPE_I32, table, cells);
    tilt->strata = new_local(builder, TYPE_I32, columns);
    carry_local(tilt->strata);
    Draws outside = draws_enter(&l->draws, false);
    Scalar column = begin_loop(builder, columns);
    Scalar word = build_convert(builder, TYPE_I32, generator_word(&l->draws.generator).scalar);
    build_store(builder, tilt->strata, column,
                build_binary(builder, OP_AND, word, index_at(l->stream_length - 1)));
    end_region(builder);
    l->draws = outside;
}

Tilt *tilt_begin(Lowering *l) {
    if (!l->round && !l->proposal) {
        return nullptr;
    }
    uint32_t dimensions = l->form->problem.dimensions;
    Tilt *tilt = NEW(l->builder->context, Tilt, 1);
    if (l->round) {
        tilt->table = table_of_numbers(l->builder, l->round->points, l->round->count * dimensions);
    } else if (l->form->method == METHOD_VEGAS) {
        tilt->table = table_of_numbers(l->builder, l->proposal->edges, dimensions * (MAP_BINS + 1));
    }
    if (!l->round && tilt_has_strata(l->form)) {
        begin_strata(l, tilt);
    }
    return tilt;
}

static Value in_next_stratum(Lowering *l, Scalar coordinate, Scalar uniform) {
    Builder *builder = l->builder;
    const Tilt *tilt = l->tilt;
    Scalar row = CALL_PRELUDE(l->e, "sobol_row", scalar_value(l->sample)).scalar;
    Scalar cell = cell_in_row(builder, row, tilt->strata->length, coordinate);
    Scalar stratum = build_binary(builder, OP_XOR, build_load(builder, tilt->strata, coordinate),
                                  build_load(builder, tilt->directions, cell));
    build_store(builder, tilt->strata, coordinate, stratum);
    return CALL_PRELUDE(l->e, "share_in_stratum", scalar_value(stratum), scalar_value(uniform),
                        scalar_value(real(l->stream_length)));
}

/* The share, and how much the map stretches there. */
static Value through_map(Lowering *l, Scalar coordinate, Scalar uniform) {
    Builder *builder = l->builder;
    Scalar place = build_binary(builder, OP_MUL, uniform, real(MAP_BINS));
    Scalar bin = build_unary(builder, OP_FLOOR, place);
    Scalar cell =
        cell_in_row(builder, coordinate, MAP_BINS + 1, build_convert(builder, TYPE_I32, bin));
    Scalar low = build_load(builder, l->tilt->table, cell);
    Scalar high =
        build_load(builder, l->tilt->table, build_binary(builder, OP_ADD, cell, index_at(1)));
    return CALL_PRELUDE(l->e, "mapped_share", scalar_value(low), scalar_value(high),
                        scalar_value(build_binary(builder, OP_SUB, place, bin)),
                        scalar_value(real(MAP_BINS)));
}

static void draw_from_map(Lowering *l) {
    Builder *builder = l->builder;
    Value uniforms = draw_all(l, DRAW_UNIFORM);
    Each each = each_of_few(builder, l->form->problem.dimensions);
    Tensor *shares = tensor_new(builder->context, shape_of(uniforms), each.unrolled);
    Storage *weight = new_local(builder, TYPE_F64, 1);
    carry_local(weight);
    build_store(builder, weight, index_at(0), real(1));
    while (each_next(&each)) {
        Scalar uniform = element_of(builder, uniforms, each.index);
        uniform = l->tilt->strata ? in_next_stratum(l, each.index, uniform).scalar : uniform;
        Value mapped = through_map(l, each.index, uniform);
        put_element(builder, shares, each.index, element_of(builder, mapped, index_at(0)));
        Scalar so_far = build_load(builder, weight, index_at(0));
        Scalar stretch = element_of(builder, mapped, index_at(1));
        build_store(builder, weight, index_at(0), build_binary(builder, OP_MUL, so_far, stretch));
    }
    l->tilt->coordinates = tensor_value(shares);
    l->weight = build_load(builder, weight, index_at(0));
}

static void draw_from_mixture(Lowering *l) {
    Builder *builder = l->builder;
    const Proposal *proposal = l->proposal;
    Shape each_component = vector_shape(proposal->component_count);
    Shape matrix = {2, proposal->component_count, proposal->dimensions};
    double *starts = NEW(builder->context, double, matrix.rows);
    for (uint32_t k = 1; k < matrix.rows; k++) {
        starts[k] = starts[k - 1] + proposal->shares[k - 1];
    }
    double *slopes = NEW(builder->context, double, size_of(matrix));
    double *offsets = NEW(builder->context, double, size_of(matrix));
    for (uint32_t i = 0; i < size_of(matrix); i++) {
        slopes[i] = 1 / proposal->sds[i];
        offsets[i] = -proposal->means[i] * slopes[i];
    }
    Value pick = scalar_value(next_number(l, DRAW_FINE_UNIFORM));
    Value normals = draw_all(l, DRAW_NORMAL);
    Value scores = CALL_PRELUDE(
        l->e, "mixture_scores", normals, pick, table_value(builder, starts, each_component),
        table_value(builder, proposal->means, matrix), table_value(builder, proposal->sds, matrix));
    l->tilt->coordinates = scores;
    l->weight =
        CALL_PRELUDE(l->e, "mixture_weight", scores,
                     table_value(builder, proposal->log_heights, each_component),
                     table_value(builder, slopes, matrix), table_value(builder, offsets, matrix))
            .scalar;
}

void tilt_start_sample(Lowering *l) {
    if (l->round) {
        return;
    }
    if (l->form->method == METHOD_VEGAS) {
        draw_from_map(l);
    } else {
        draw_from_mixture(l);
    }
}

static Scalar coordinate_value(Lowering *l, Scalar number) {
    Builder *builder = l->builder;
    if (!l->round) {
        return element_of(builder, l->tilt->coordinates, number);
    }
    Scalar point = build_convert(builder, TYPE_I32, sample_number(l));
    return build_load(builder, l->tilt->table,
                      cell_in_row(builder, point, l->form->problem.dimensions, number));
}

static Value kept_within(Lowering *l, Value value, Range range) {
    return CALL_PRELUDE(l->e, "pinned", value, scalar_value(real(range.low)),
                        scalar_value(real(range.high)));
}

Scalar tilt_draw(Lowering *l, const Node *draw) {
    static const char *const makers[][DRAW_KIND_COUNT] = {
        [METHOD_VEGAS] = {"uniform_of_share", "uniform_of_share", "normal_quantile",
                          "far_exponential_of_share"},
        [METHOD_RARE] = {"uniform_of_score", "uniform_of_score", "normal_of_score",
                         "exponential_of_score"},
    };
    Method method = l->form->method;
    DrawKind kind = draw->immediate;
    Coordinate coordinate = coordinate_of(l, draw);
    Value value = scalar_value(coordinate_value(l, coordinate.number));
    DrawKind own_kind = method == METHOD_RARE ? DRAW_NORMAL : DRAW_FINE_UNIFORM;
    if (kind != own_kind) {
        value = kept_within(l, value, draw_range(own_kind, ARITHMETIC_F64));
    }
    value = kept_within(l, CALL_PRELUDE(l->e, makers[method][kind], value),
                        draw_range(kind, l->form->arithmetic));
    if (is_number(coordinate.exists, true)) {
        return value.scalar;
    }
    return build_select(l->builder, coordinate.exists, value.scalar, next_number(l, kind));
}
