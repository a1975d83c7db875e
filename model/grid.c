#include "model/grid.h"

/* Beyond this, an f64 no longer takes a sample's number apart exactly. */
#define MOST_GRID_POINTS 0x1p50

/* Under `fixed` a grid with fewer points than this is taken apart in integers, by products. */
#define SMALL_GRID_POINTS 0x1p30

/* What fixed_grid_step in the prelude takes, for each dimension. */
enum { SIZE, INVERSE, INVERSE_SHIFT, HALF_CELL, HALF_CELL_SHIFT, STEP_CONSTANTS };

struct Grid {
    Elaborator *e;
    uint32_t number_bits;
    Value sizes;
    Value constants[STEP_CONSTANTS];
    Storage *rest; /* of the sample's number, for the dimensions to come */
};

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

void fit_grid(Form *form, const Survey *survey, const ModelSpec *spec) {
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

/* A product with the inverse, rounded up, gives the exact quotient of any number of so many bits.
   The last dimension has no quotient. */
static void find_constants(Grid *grid, const Form *form) {
    for (int i = 0; i < STEP_CONSTANTS; i++) {
        grid->constants[i] =
            tensor_value(tensor_new(grid->e->context, vector_shape(form->dimensions), true));
    }
    for (uint32_t d = 0; d < form->dimensions; d++) {
        uint64_t size = (uint64_t)form->grid[d];
        uint64_t size_bits = g_bit_storage(size);
        uint64_t shift = grid->number_bits + size_bits;
        const uint64_t constants[STEP_CONSTANTS] = {
            [SIZE] = size,
            [INVERSE] = d + 1 < form->dimensions ? ((UINT64_C(1) << shift) + size - 1) / size : 0,
            [INVERSE_SHIFT] = shift,
            [HALF_CELL] = (UINT64_C(1) << (FIXED_DRAW_POINT + size_bits)) / size,
            [HALF_CELL_SHIFT] = size_bits + 1,
        };
        for (int i = 0; i < STEP_CONSTANTS; i++) {
            grid->constants[i].tensor->items[d] = constant_bits(TYPE_I64, constants[i]);
        }
    }
}

Grid *grid_begin(Elaborator *e, const Form *form) {
    Tensor *sizes = tensor_new(e->context, vector_shape(form->dimensions), true);
    for (uint32_t i = 0; i < form->dimensions; i++) {
        sizes->items[i] = real(form->grid[i]);
    }
    bool in_integers =
        form->arithmetic == ARITHMETIC_FIXED && (double)form->grid_points < SMALL_GRID_POINTS;
    Grid *grid = NEW(e->context, Grid, 1);
    *grid = (Grid){e, g_bit_storage(form->grid_points), tensor_value(sizes),
                   .rest = new_local(e->builder, in_integers ? TYPE_I64 : TYPE_F64, 1)};
    carry_local(grid->rest);
    if (in_integers) {
        find_constants(grid, form);
    }
    return grid;
}

void grid_start_sample(Grid *grid, Scalar number) {
    Builder *builder = grid->e->builder;
    if (grid->rest->type == TYPE_I64) {
        Scalar mask = constant_bits(TYPE_I64, (UINT64_C(1) << grid->number_bits) - 1);
        number = build_binary(builder, OP_AND, number, mask); /* keeps a circuit narrow */
    }
    build_store(builder, grid->rest, index_at(0), build_convert(builder, grid->rest->type, number));
}

static Value step_in_integers(const Grid *grid, Value rest, Scalar dimension) {
    Value arguments[1 + STEP_CONSTANTS] = {rest};
    for (int i = 0; i < STEP_CONSTANTS; i++) {
        arguments[1 + i] =
            scalar_value(element_of(grid->e->builder, grid->constants[i], dimension));
    }
    return call_prelude(grid->e, "fixed_grid_step", arguments, G_N_ELEMENTS(arguments));
}

Value grid_share(Grid *grid, Scalar dimension, bool is_uniform) {
    Builder *builder = grid->e->builder;
    bool in_integers = grid->rest->type == TYPE_I64;
    Value rest = scalar_value(build_load(builder, grid->rest, index_at(0)));
    Value size = scalar_value(element_of(builder, grid->sizes, dimension));
    Value step = in_integers ? step_in_integers(grid, rest, dimension)
                             : CALL_PRELUDE(grid->e, "grid_step", rest, size);
    build_store(builder, grid->rest, index_at(0), element_of(builder, step, index_at(1)));
    if (in_integers && !is_uniform) {
        Scalar whole = build_convert(builder, TYPE_F64, rest.scalar);
        step = CALL_PRELUDE(grid->e, "grid_step", scalar_value(whole), size);
    }
    return scalar_value(element_of(builder, step, index_at(0)));
}
