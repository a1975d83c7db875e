#include "model/draws.h"

#include <string.h>

/* A function of the prelude that makes one draw, or a pair, from so many words. */
typedef struct {
    const char *name;
    uint32_t words;
    uint32_t draws;
} Recipe;

static const Recipe mixed_recipes[DRAW_KIND_COUNT] = {
    [DRAW_UNIFORM] = {"mixed_uniforms", 1, 2},
    [DRAW_FINE_UNIFORM] = {"f64_fine_uniform", 1, 1},
    [DRAW_NORMAL] = {"mixed_normals", 1, 2},
    [DRAW_EXPONENTIAL] = {"mixed_exponentials", 1, 2},
};

static const Recipe f64_recipes[DRAW_KIND_COUNT] = {
    [DRAW_UNIFORM] = {"f64_uniform", 1, 1},
    [DRAW_FINE_UNIFORM] = {"f64_fine_uniform", 1, 1},
    [DRAW_NORMAL] = {"f64_normals", 2, 2},
    [DRAW_EXPONENTIAL] = {"f64_exponential", 1, 1},
};

Range draw_range(DrawKind kind) {
    static const Range ranges[DRAW_KIND_COUNT] = {
        [DRAW_UNIFORM] = {.low = 0x1p-53, .high = 1 - 0x1p-53},
        [DRAW_FINE_UNIFORM] = {.low = 0x1p-64, .high = 1 - 0x1p-53},
        [DRAW_NORMAL] = {.low = -9.5, .high = 9.5},
        [DRAW_EXPONENTIAL] = {.low = 0x1p-54, .high = 44.5},
    };
    return ranges[kind];
}

static const Recipe *recipe_for(const Draws *draws, DrawKind kind) {
    return &(draws->arithmetic == ARITHMETIC_F64 ? f64_recipes : mixed_recipes)[kind];
}

static Value next_word(Draws *draws) {
    Elaborator *e = draws->e;
    if (draws->side) {
        Value state = scalar_value(build_load(e->builder, draws->side, index_at(0)));
        state = CALL_PRELUDE(e, "side_step", state);
        build_store(e->builder, draws->side, index_at(0), state.scalar);
        return CALL_PRELUDE(e, "side_word", state, draws->spare);
    }
    Selection whole = {index_at(0), draws->state->shape};
    Value state = read_part(e, tensor_value(draws->state), whole);
    Value word = CALL_PRELUDE(e, "xoshiro_word", state);
    copy_into(e->builder, draws->state, CALL_PRELUDE(e, "xoshiro_step", state));
    return word;
}

Draws draws_begin(Elaborator *e, Arithmetic arithmetic) {
    Value seed = scalar_value(build_source(e->builder, OP_SEED));
    Value stream = scalar_value(build_source(e->builder, OP_STREAM));
    Value state = CALL_PRELUDE(e, "stream_state", seed, stream);
    Draws draws = {e, arithmetic, .state = memory_copy(e->builder, state)};
    carry_local(draws.state->storage);
    Scalar spare[2];
    spare[0] = next_word(&draws).scalar;
    spare[1] = next_word(&draws).scalar;
    draws.spare = vector_of(e->context, spare, 2);
    return draws;
}

Scalar draw_next(Draws *draws, DrawKind kind) {
    Scalar waiting = draws->waiting[kind];
    if (waiting.type != TYPE_NONE) {
        draws->waiting[kind] = (Scalar){0};
        return waiting;
    }
    const Recipe *recipe = recipe_for(draws, kind);
    Value arguments[2] = {next_word(draws), draws->spare};
    if (recipe->words == 2) {
        arguments[1] = next_word(draws);
    }
    Value made = call_prelude(draws->e, recipe->name, arguments, recipe->draws);
    if (recipe->draws == 2) {
        draws->waiting[kind] = element_of(draws->e->builder, made, index_at(1));
    }
    return element_of(draws->e->builder, made, index_at(0));
}

void draws_turn_aside(Draws *draws) {
    if (draws->side) {
        return;
    }
    Builder *builder = draws->e->builder;
    Scalar seed = next_word(draws).scalar;
    draws->side = new_local(builder, TYPE_I64, 1);
    build_store(builder, draws->side, index_at(0), seed);
    carry_local(draws->side);
}

void draws_forget_waiting(Draws *draws) {
    memset(draws->waiting, 0, sizeof draws->waiting);
}

bool draws_leave_half(const Draws *draws, const Survey *body) {
    for (int kind = 0; kind < DRAW_KIND_COUNT; kind++) {
        if (body->own_draws[kind] % recipe_for(draws, kind)->draws != 0) {
            return true;
        }
    }
    return false;
}
