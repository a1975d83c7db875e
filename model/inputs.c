/* An input that is set at the end of a sample is reported as it stands there. One that is drawn
   inside a branch, a loop or a function is drawn once more, if its arguments are constants. */
#include "model/inputs.h"

enum { MOST_INPUTS_SHOWN = 200 };

typedef struct {
    const char *name;
    Law law;
} Noted;

struct Inputs {
    LIST(Noted) noted;
    GHashTable *names; /* a set of those that are noted, and later of those that are declared */
};

void start_noting_inputs(Elaborator *e) {
    e->inputs = NEW(e->context, Inputs, 1);
    e->inputs->names = new_map(e->context, g_str_hash, g_str_equal);
    e->form->counts_invalid = true;
}

static bool is_constant_law(Law law) {
    for (uint32_t i = 0; i < law.distribution->defaults.count; i++) {
        if (!is_known(law.arguments[i])) {
            return false;
        }
    }
    return true;
}

void note_input(Elaborator *e, uint32_t slot, Law law) {
    if (e->inputs && !e->frame->in_prelude && is_constant_law(law) &&
        g_hash_table_add(e->inputs->names, (void *)name_at(e, slot))) {
        APPEND(e->context, e->inputs->noted, (Noted){name_at(e, slot), law});
    }
}

/* A long array is stood for by its first element. */
static void declare(Elaborator *e, Named input) {
    g_hash_table_add(e->inputs->names, (void *)input.name);
    Shape shape = shape_of(input.value);
    if (size_of(shape) > SHORT_ARRAY) {
        input.name = format_text(e->context, "%s[%s]", input.name, shape.rank == 2 ? "1,1" : "1");
        input.value = scalar_value(element_of(e->builder, input.value, index_at(0)));
    }
    if (e->form->declared.count < MOST_INPUTS_SHOWN) {
        APPEND(e->context, e->form->declared, input);
    }
}

void declare_inputs_instead(Elaborator *e) {
    Form *form = e->form;
    form->declared.count = 0;
    g_hash_table_remove_all(e->inputs->names);
    for (uint32_t i = 0; i < form->variables.count; i++) {
        if (form->variables.items[i].role == ROLE_INPUT) {
            declare(e, form->variables.items[i]);
        }
    }
    for (uint32_t i = 0; i < e->inputs->noted.count; i++) {
        Noted noted = e->inputs->noted.items[i];
        if (!g_hash_table_contains(e->inputs->names, noted.name)) {
            Value drawn = draw_shaped(e, noted.law, nullptr, (Value){});
            declare(e, (Named){noted.name, ROLE_INPUT, .value = drawn});
        }
    }
}
