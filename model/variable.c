/* Names and what they hold. Arrays behave as values: no two variables share one that can change. */
#include <math.h>
#include <string.h>

#include "base/suggest.h"
#include "model/law.h"
#include "model/prelude.h"

Variable *variable_at(const Elaborator *e, uint32_t slot) {
    return &e->frame->variables[slot];
}

const char *name_at(const Elaborator *e, uint32_t slot) {
    return e->frame->function->names.items[slot];
}

static void offer_names(Suggestion *suggestion, const Frame *frame) {
    for (uint32_t slot = FIRST_NAMED_SLOT; frame && slot < frame->function->names.count; slot++) {
        if (frame->variables[slot].certainty != VARIABLE_UNSET) {
            suggestion_offer(suggestion, frame->function->names.items[slot]);
        }
    }
}

static G_NORETURN void reject_unset(Elaborator *e, const char *name) {
    Suggestion suggestion = {.typed = name};
    offer_names(&suggestion, e->frame);
    offer_names(&suggestion, e->model_frame);
    suggestion_offer(&suggestion, "pi");
    /* Any one letter is a single slip away from any other. */
    bool is_guess = suggestion.distance > 0 && g_utf8_strlen(name, -1) == 1;
    if (suggestion.nearest && !is_guess) {
        REJECT(e, "`%s` is not defined%s", name, did_you_mean(e, suggestion.nearest));
    }
    REJECT(e, "`%s` is not defined; set it, draw it or list it in \"params\" before this", name);
}

static bool read_from(Elaborator *e, const Frame *frame, uint32_t slot, Value *value) {
    if (!slot || frame->variables[slot].certainty == VARIABLE_UNSET) {
        return false;
    }
    const Variable *variable = &frame->variables[slot];
    const char *name = frame->function->names.items[slot];
    if (variable->certainty == VARIABLE_PARTLY_SET) {
        REJECT(e, "`%s` is not set on every path to here; set it before the `if` or the loop",
               name);
    }
    if (variable->certainty == VARIABLE_MISSHAPEN) {
        REJECT(e, "the shape of `%s` differs between the branches that set it", name);
    }
    if (e->model && frame->function == &e->model->main) {
        e->was_read[slot] = true;
    }
    if (variable->origin && !variable->origin->first_read.source) {
        variable->origin->first_read = e->place;
    }
    *value = variable->value;
    return true;
}

static bool read_global(Elaborator *e, const char *name, Value *value) {
    return read_from(e, e->model_frame, slot_named(&e->model->main, name), value);
}

/* The prelude's constants are worked out when first needed, so their order does not matter. */
static bool read_constant(Elaborator *e, const char *name, Value *value) {
    const Frame *frame = e->prelude_frame;
    uint32_t slot = slot_named(frame->function, name);
    Variable *constant = &frame->variables[slot];
    const Expr *definition =
        constant->certainty == VARIABLE_UNSET ? prelude_constant(name) : nullptr;
    if (definition) {
        constant->value = evaluate_in_module(e, frame, definition);
        constant->certainty = VARIABLE_SET;
    }
    return read_from(e, frame, slot, value);
}

Value value_of_name(Elaborator *e, uint32_t slot) {
    Value value = {};
    const char *name = name_at(e, slot);
    if (read_from(e, e->frame, slot, &value) ||
        (!e->frame->in_prelude && read_global(e, name, &value)) ||
        (e->frame->low_level && read_constant(e, name, &value))) {
        return value;
    }
    if (strcmp(name, "pi") == 0 || strcmp(name, "π") == 0) {
        return scalar_value(real(M_PI));
    }
    if (strcmp(name, "e") == 0) {
        return scalar_value(real(M_E));
    }
    if (e->frame->low_level && (strcmp(name, "infinity") == 0 || strcmp(name, "nan") == 0)) {
        return scalar_value(real(*name == 'i' ? INFINITY : NAN));
    }
    reject_unset(e, name);
}

void assign(Elaborator *e, uint32_t slot, Value value) {
    Variable *variable = variable_at(e, slot);
    if (is_in_memory(value)) {
        if (value.tensor->owner && value.tensor != variable->value.tensor) {
            value.tensor = memory_copy(e->builder, value);
        }
        value.tensor->owner = value.tensor->owner ?: variable;
    } else if (value.tensor) {
        value.tensor->owner = nullptr; /* a list is copied by whoever changes it first */
    }
    *variable = (Variable){value, .certainty = VARIABLE_SET};
}

void move_to_memory(Elaborator *e, Variable *variable) {
    if (!is_in_memory(variable->value) || variable->value.tensor->owner != variable) {
        variable->value.tensor = memory_copy(e->builder, variable->value);
        variable->value.tensor->owner = variable;
    }
}

Variable *save_variables(Elaborator *e, SlotList slots) {
    Variable *saved = NEW(e->context, Variable, slots.count);
    e->steps += slots.count / 4;
    for (uint32_t i = 0; i < slots.count; i++) {
        saved[i] = *variable_at(e, slots.items[i]);
        Tensor *tensor = saved[i].value.tensor;
        if (tensor && tensor->items) {
            tensor->owner = nullptr;
        }
    }
    return saved;
}

void restore_variables(Elaborator *e, SlotList slots, const Variable *saved) {
    for (uint32_t i = 0; i < slots.count; i++) {
        *variable_at(e, slots.items[i]) = saved[i];
    }
}
