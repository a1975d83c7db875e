#include "model/elaborator.h"

#include <string.h>

#include "model/prelude.h"

enum {
    MOST_DEPTH = 1000,
    MOST_FOLDING_STEPS = 2000000, /* after that, loops over constants are left to run time */
    MOST_STEPS = 20000000,
    WORK_OF_A_STEP = 64,
};

void enter_frame(Elaborator *e, Frame *frame, const Function *function, bool in_prelude) {
    uint32_t depth = e->frame ? e->frame->depth + 1 : 0;
    if (depth > MOST_NESTING) {
        REJECT(e, "calls are nested more than %d deep", MOST_NESTING);
    }
    uint32_t count = function->names.count;
    if (e->spare[depth].capacity < count) {
        e->spare[depth].capacity = 2 * count;
        e->spare[depth].variables = NEW(e->context, Variable, 2 * (size_t)count);
    }
    *frame = (Frame){
        .function = function,
        .in_prelude = in_prelude,
        .low_level = in_prelude || function->place.source->low_level,
        .variables = memset(e->spare[depth].variables, 0, count * sizeof(Variable)),
        .caller = e->frame,
        .depth = depth,
        .serial = ++e->frames_made,
        .region = e->builder->current,
    };
    for (uint32_t flag = 0; flag < SLOT_RESULT; flag++) {
        frame->variables[flag] =
            (Variable){scalar_value(boolean(false)), .certainty = VARIABLE_SET};
    }
    e->frame = frame;
}

Elaborator *elaborator_new(Builder *builder) {
    Elaborator *e = NEW(builder->context, Elaborator, 1);
    e->context = builder->context;
    e->builder = builder;
    e->too_long = new_map(e->context, nullptr, nullptr);
    e->memos = new_map(e->context, g_bytes_hash, g_bytes_equal);
    e->enclosing_turns = 1;
    builder->place = &e->place;
    e->prelude_frame = NEW(e->context, Frame, 1);
    enter_frame(e, e->prelude_frame, prelude_main(), true);
    return e;
}

Elaborator *elaborator_aside(const Elaborator *outer, Builder *builder) {
    Elaborator *e = elaborator_new(builder);
    e->arithmetic = outer->arithmetic;
    e->memos = outer->memos;
    e->steps = MOST_FOLDING_STEPS;
    /* Faults are still reported at the user's text. */
    e->model_frame = outer->model_frame;
    e->place = outer->place;
    return e;
}

void note_place(Elaborator *e, Place place) {
    if (!e->frame->in_prelude || !e->model_frame) {
        e->place = place;
    }
}

void descend(Elaborator *e, Place place) {
    note_place(e, place);
    if (++e->depth > MOST_DEPTH) {
        REJECT(e, "with its functions written out, the model is nested too deeply");
    }
    spend(e->context, WORK_OF_A_STEP);
    if (++e->steps > MOST_STEPS) {
        REJECT(e, "with its functions written out, the model is too large");
    }
}

bool can_afford(const Elaborator *e, uint64_t steps) {
    return e->steps + steps <= MOST_FOLDING_STEPS;
}

const char *did_you_mean(Elaborator *e, const char *name) {
    return name ? format_text(e->context, "; did you mean `%s`?", name) : "";
}

static void build_check(Elaborator *e, Scalar condition, Site site) {
    APPEND(e->context, e->form->sites, site);
    build_effect(e->builder, OP_CHECK, e->form->sites.count - 1, condition, (Scalar){});
}

void require(Elaborator *e, Scalar condition, const char *message) {
    if (range_of(condition).low == 1) {
        return;
    }
    /* In one turn of an unrolled loop, a branch may well be one that no sample takes. */
    bool may_be_dead = e->attempts > 0 && e->builder->current != e->builder->root;
    if (!e->form || (is_constant(condition) && !may_be_dead)) {
        REJECT(e, "%s", message);
    }
    build_check(e, condition, (Site){e->place, message, .fatal = false});
}

void require_not_nan(Elaborator *e, Scalar value, const char *message) {
    if (!e->frame->low_level && range_of(value).nan) {
        require(e, build_binary(e->builder, OP_EQ, value, value), message);
    }
}

void require_whole(Elaborator *e, Scalar value, const char *message) {
    Range range = range_of(value);
    if (!e->frame->low_level && (!range.whole || range.nan)) {
        Scalar rounded = build_unary(e->builder, OP_FLOOR, value);
        require(e, build_binary(e->builder, OP_EQ, rounded, value), message);
    }
}

void require_turns(Elaborator *e, Scalar condition, const char *message) {
    build_check(e, condition, (Site){e->place, message, .fatal = true});
}

void require_result(Elaborator *e, Scalar condition, const char *extern_name) {
    const char *message = format_text(e->context,
                                      "the fault lies in or after this call, and `%s` is not at "
                                      "hand to tell; use `ulam replay --extern`",
                                      extern_name);
    build_check(e, condition, (Site){e->place, message, .is_extern = true});
}
