#include "model/draws.h"

#include <string.h>

/* A function of the prelude that makes one draw, or a pair, from so many words. One that makes a
   pair from a single word also takes the stream's spare words. */
typedef struct {
    const char *name;
    uint32_t words;
    uint32_t draws;
    const char *leading; /* these take the same, and may be NULL; see Node.leading, */
    const char *sketch;  /* and sketch.h */
} Recipe;

typedef struct {
    const Recipe *recipe;
    Value word;
    uint32_t half;
} DrawSource;

/* By arithmetic, in the order of DrawKind. */
static const Recipe recipes[][DRAW_KIND_COUNT] = {
    [ARITHMETIC_MIXED] = {{"mixed_uniforms", .words = 1, .draws = 2, .sketch = "uniform_sketches"},
                          {"mixed_fine_uniforms", .words = 1, .draws = 2,
                           .leading = "leading_bits_of_fine_uniforms"},
                          {"mixed_normals", .words = 1, .draws = 2, .sketch = "short_normals"},
                          {"mixed_exponentials", .words = 1, .draws = 2}},
    [ARITHMETIC_F64] = {{"f64_uniform", .words = 1, .draws = 1},
                        {"f64_fine_uniform", .words = 1, .draws = 1},
                        {"f64_normals", .words = 2, .draws = 2},
                        {"f64_exponential", .words = 1, .draws = 1}},
    [ARITHMETIC_F32] = {{"f32_uniforms", .words = 1, .draws = 2},
                        {"mixed_fine_uniforms", .words = 1, .draws = 2,
                         .leading = "leading_bits_of_fine_uniforms"},
                        {"f32_normals", .words = 1, .draws = 2},
                        {"f32_exponentials", .words = 1, .draws = 2}},
    [ARITHMETIC_FIXED] = {{"fixed_uniforms", .words = 1, .draws = 2},
                          {"fixed_uniforms", .words = 1, .draws = 2},
                          {"fixed_normals", .words = 1, .draws = 2},
                          {"fixed_exponentials", .words = 1, .draws = 2}},
};

Range draw_range(DrawKind kind, Arithmetic arithmetic) {
    static const Range ranges[DRAW_KIND_COUNT] = {
        [DRAW_UNIFORM] = {.low = 0x1p-53, .high = 1 - 0x1p-53},
        [DRAW_FINE_UNIFORM] = {.low = 0x1p-64, .high = 1 - 0x1p-53},
        [DRAW_NORMAL] = {.low = -9.5, .high = 9.5},
        [DRAW_EXPONENTIAL] = {.low = 0x1p-65, .high = 45.5},
    };
    if (kind == DRAW_UNIFORM && arithmetic == ARITHMETIC_F32) {
        return (Range){.low = 0x1p-24, .high = 1 - 0x1p-24};
    }
    return ranges[kind];
}

Draws draws_begin(Elaborator *e, const Form *form, Arithmetic arithmetic, uint32_t stream_length) {
    Draws draws = {form, arithmetic, .generator = generator_begin(e, form->sampler)};
    draws.sources = new_map(e->context, nullptr, nullptr);
    if (is_stratified(form->sampler)) {
        draws.points = points_begin(e, form, stream_length);
    }
    return draws;
}

static bool takes_points(const Draws *draws) {
    return draws->points && !draws->generator.side;
}

/* Points give an f64, which the narrow arithmetics take in their own form. */
static Scalar draw_from_points(Draws *draws, DrawKind kind) {
    Elaborator *e = draws->generator.e;
    Value drawn = scalar_value(points_draw(draws->points, &draws->generator, kind));
    if (draws->arithmetic == ARITHMETIC_FIXED && drawn.scalar.type == TYPE_F64) {
        return CALL_PRELUDE(e, "fixed_of_draw", drawn).scalar;
    }
    if (draws->arithmetic == ARITHMETIC_F32 && kind == DRAW_UNIFORM) {
        return CALL_PRELUDE(e, "f32_of_share", drawn).scalar;
    }
    return drawn.scalar;
}

static void note_sources(Draws *draws, const Recipe *recipe, Value word, Value made) {
    for (uint32_t half = 0; half < recipe->draws; half++) {
        DrawSource *source = NEW(draws->generator.e->context, DrawSource, 1);
        *source = (DrawSource){recipe, word, half};
        g_hash_table_insert(draws->sources, made.tensor->items[half].node, source);
    }
}

bool draw_has_sketch(DrawKind kind) {
    return recipes[ARITHMETIC_MIXED][kind].sketch;
}

Scalar draw_sketch(const Draws *draws, Scalar drawn) {
    Elaborator *e = draws->generator.e;
    const DrawSource *source = g_hash_table_lookup(draws->sources, drawn.node);
    if (!source) {
        return build_convert(e->builder, TYPE_F32, drawn);
    }
    Value pair = CALL_PRELUDE(e, source->recipe->sketch, source->word, draws->generator.spare);
    Range range = {.low = (float)range_of(drawn).low, .high = (float)range_of(drawn).high};
    return narrowed(e->builder, element_of(e->builder, pair, index_at(source->half)), range);
}

Scalar draw_next(Draws *draws, DrawKind kind) {
    if (takes_points(draws)) {
        return draw_from_points(draws, kind);
    }
    Scalar waiting = draws->waiting[kind];
    if (waiting.type != TYPE_NONE) {
        draws->waiting[kind] = (Scalar){};
        return waiting;
    }
    Generator *generator = &draws->generator;
    const Recipe *recipe = &recipes[draws->arithmetic][kind];
    Value arguments[2] = {generator_word(generator), generator->spare};
    if (recipe->words == 2) {
        arguments[1] = generator_word(generator);
    }
    Value made = call_prelude(generator->e, recipe->name, arguments, recipe->draws);
    if (recipe->leading) {
        Value leading = call_prelude(generator->e, recipe->leading, arguments, recipe->draws);
        for (uint32_t i = 0; i < recipe->draws; i++) {
            made.tensor->items[i].node->leading = leading.tensor->items[i].node;
        }
    }
    if (recipe->sketch) {
        note_sources(draws, recipe, arguments[0], made);
    }
    if (recipe->draws == 2) {
        draws->waiting[kind] = element_of(generator->e->builder, made, index_at(1));
    }
    return element_of(generator->e->builder, made, index_at(0));
}

/* A half that waits cannot enter a loop, where it would serve every turn. */
Draws draws_enter(Draws *draws, bool number_varies) {
    Storage *side = draws->generator.side;
    if (number_varies) {
        generator_turn_aside(&draws->generator);
    }
    Draws outside = *draws;
    outside.generator.side = side;
    memset(draws->waiting, 0, sizeof draws->waiting);
    draws->generator.waiting = (Scalar){};
    return outside;
}

bool draws_leave_half(const Draws *draws, const Survey *body) {
    for (int kind = 0; kind < DRAW_KIND_COUNT && !takes_points(draws); kind++) {
        if (body->own_draws[kind] % recipes[draws->arithmetic][kind].draws != 0) {
            return true;
        }
    }
    return false;
}
