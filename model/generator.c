#include "model/generator.h"

/* Functions of the prelude. The last two take the state and the position. */
struct GeneratorKind {
    const char *start;
    const char *words;
    const char *step;
    uint32_t period; /* 0 if the position only grows */
};

static const GeneratorKind xoshiro = {"stream_state", "xoshiro_words", "xoshiro_step", 0};
static const GeneratorKind philox = {"philox_start", "philox_words", nullptr, 0};
static const GeneratorKind twister = {"twister_start", "twister_words", "twister_step", 312};

static Value side_word(Generator *generator) {
    Elaborator *e = generator->e;
    Value state = scalar_value(build_load(e->builder, generator->side, index_at(0)));
    state = CALL_PRELUDE(e, "side_step", state);
    build_store(e->builder, generator->side, index_at(0), state.scalar);
    return CALL_PRELUDE(e, "side_word", state, generator->spare);
}

/* A long state is handed over to be changed in place. */
static Value current_state(Generator *generator) {
    Value state = tensor_value(generator->state);
    if (size_of(shape_of(state)) > SHORT_ARRAY) {
        return state;
    }
    return read_part(generator->e, state, (Selection){index_at(0), shape_of(state)});
}

static void advance(Generator *generator, Scalar position) {
    Builder *builder = generator->e->builder;
    Scalar next = build_binary(builder, OP_ADD, position, constant_of(TYPE_I64, 1));
    if (generator->kind->period > 0) {
        Scalar period = constant_of(TYPE_I64, generator->kind->period);
        Scalar wraps = build_binary(builder, OP_EQ, next, period);
        next = build_select(builder, wraps, constant_of(TYPE_I64, 0), next);
    }
    build_store(builder, generator->position, index_at(0), next);
}

static Value next_word(Generator *generator) {
    Elaborator *e = generator->e;
    if (generator->side) {
        return side_word(generator);
    }
    Scalar word = generator->waiting;
    generator->waiting = (Scalar){};
    if (word.type != TYPE_NONE) {
        return scalar_value(word);
    }
    Value position = scalar_value(build_load(e->builder, generator->position, index_at(0)));
    Value state = current_state(generator);
    Value words = CALL_PRELUDE(e, generator->kind->words, state, position);
    if (generator->kind->step) {
        generator->state->owner = nullptr;
        Value next = CALL_PRELUDE(e, generator->kind->step, state, position);
        copy_into(e->builder, generator->state, next);
    }
    advance(generator, position.scalar);
    if (size_of(shape_of(words)) == 2) {
        generator->waiting = element_of(e->builder, words, index_at(1));
    }
    return scalar_value(element_of(e->builder, words, index_at(0)));
}

Value generator_word(Generator *generator) {
    Value word = next_word(generator);
    if (generator->complements) {
        word.scalar = build_binary(generator->e->builder, OP_XOR, word.scalar,
                                   constant_bits(TYPE_I64, UINT64_MAX));
    }
    return word;
}

Generator generator_begin(Elaborator *e, Sampler sampler) {
    const GeneratorKind *kind = sampler == SAMPLER_PHILOX ? &philox : &xoshiro;
    Generator generator = {e, .kind = sampler == SAMPLER_MT19937 ? &twister : kind};
    Value seed = scalar_value(build_source(e->builder, OP_SEED));
    Value stream = scalar_value(build_source(e->builder, OP_STREAM));
    Value state = CALL_PRELUDE(e, generator.kind->start, seed, stream);
    generator.state = is_in_memory(state) ? state.tensor : memory_copy(e->builder, state);
    generator.position = new_local(e->builder, TYPE_I64, 1);
    carry_local(generator.state->storage);
    carry_local(generator.position);

    Scalar spare[2];
    spare[0] = generator_word(&generator).scalar;
    spare[1] = generator_word(&generator).scalar;
    generator.spare = vector_of(e->context, spare, 2);
    return generator;
}

void generator_turn_aside(Generator *generator) {
    if (generator->side) {
        return;
    }
    Builder *builder = generator->e->builder;
    Scalar seed = generator_word(generator).scalar;
    generator->side = new_local(builder, TYPE_I64, 1);
    build_store(builder, generator->side, index_at(0), seed);
    carry_local(generator->side);
}
