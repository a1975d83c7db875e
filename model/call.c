/* Calls: finding the function, matching its arguments, and running its body in place. */
#include <string.h>

#include "base/suggest.h"
#include "model/complex.h"
#include "model/extern_call.h"
#include "model/intrinsics.h"
#include "model/maths.h"
#include "model/prelude.h"
#include "model/routine.h"

static const char *parameter_at(const Function *function, uint32_t position) {
    return function->names.items[FIRST_NAMED_SLOT + position];
}

/* A distribution's last two parameters may be `lower` and `upper`, which go only by name. */
static uint32_t positional_count(const Function *function) {
    bool can_be_cut =
        function->kind == FUNCTION_DISTRIBUTION &&
        slot_named(function, "lower") == FIRST_NAMED_SLOT + function->defaults.count - 2;
    return function->defaults.count - (can_be_cut ? 2 : 0);
}

const char *signature_of(Elaborator *e, const Function *function, const char *mark) {
    GString *text = g_string_new(function->name);
    g_string_append_c(text, '(');
    for (uint32_t i = 0; i < positional_count(function); i++) {
        g_string_append_printf(text, "%s%s%s", i ? ", " : "", parameter_at(function, i), mark);
    }
    g_string_append_c(text, ')');
    return adopt(e->context, g_string_free(text, false), g_free);
}

static const char *explain_unknown_label(Elaborator *e, const Function *function,
                                         const char *label) {
    Suggestion suggestion = {.typed = label};
    for (uint32_t i = 0; i < function->defaults.count; i++) {
        suggestion_offer(&suggestion, parameter_at(function, i));
    }
    return format_text(e->context, "`%s` has no argument `%s`%s", signature_of(e, function, ""),
                       label, did_you_mean(e, suggestion.nearest));
}

/* For arguments such as `1,5`. */
static const char *comma_hint(ExprList arguments) {
    for (uint32_t i = 1; i < arguments.count; i++) {
        Place place = arguments.items[i]->place;
        const char *text = place.source->text + place.offset;
        if (g_ascii_isdigit(text[0]) && text[-1] == ',' && g_ascii_isdigit(text[-2])) {
            return "; for a decimal comma, write a point";
        }
    }
    return "";
}

/* Returns why the argument has no place, or NULL. */
static const char *place_argument(Elaborator *e, const Function *function, ExprList arguments,
                                  uint32_t which, const Expr **matched) {
    const Expr *argument = arguments.items[which];
    uint32_t count = function->defaults.count;
    uint32_t position = which;
    if (argument->label) {
        position = slot_named(function, argument->label) - FIRST_NAMED_SLOT;
        if (position >= count) {
            return explain_unknown_label(e, function, argument->label);
        }
    } else if (which > 0 && arguments.items[which - 1]->label) {
        return format_text(e->context,
                           "this argument follows a named one, so it needs a name too%s",
                           comma_hint(arguments));
    } else if (position >= positional_count(function)) {
        return format_text(e->context, "this is one argument too many for `%s`%s",
                           signature_of(e, function, ""), comma_hint(arguments));
    }
    if (matched[position]) {
        return format_text(e->context, "`%s` is given twice", parameter_at(function, position));
    }
    matched[position] = argument;
    return nullptr;
}

const Expr **match_arguments(Elaborator *e, const Function *function, ExprList arguments,
                             const char **why_not, Place *where) {
    const Expr **matched = NEW(e->context, const Expr *, function->defaults.count);
    for (uint32_t i = 0; i < arguments.count; i++) {
        const char *objection = place_argument(e, function, arguments, i, matched);
        if (objection) {
            const Expr *argument = arguments.items[i];
            *why_not = objection;
            *where = argument->label ? argument->label_place : argument->place;
            return nullptr;
        }
    }
    for (uint32_t i = 0; i < function->defaults.count; i++) {
        if (!matched[i] && !function->defaults.items[i]) {
            *why_not = format_text(e->context, "`%s` needs its argument `%s`",
                                   signature_of(e, function, ""), parameter_at(function, i));
            return nullptr;
        }
    }
    return matched;
}

static bool is_in_prelude(const Elaborator *e, const Function *function) {
    return !e->model || function->place.source != e->model->main.place.source;
}

static Value evaluate_default(Elaborator *e, const Function *function, uint32_t position) {
    const Frame *module = is_in_prelude(e, function) ? e->prelude_frame : e->model_frame;
    return evaluate_in_module(e, module, function->defaults.items[position]);
}

Value *evaluate_arguments(Elaborator *e, const Function *function, const Expr **matched) {
    Value *values = NEW(e->context, Value, function->defaults.count);
    for (uint32_t i = 0; i < function->defaults.count; i++) {
        values[i] =
            matched[i] ? evaluate_expression(e, matched[i]) : evaluate_default(e, function, i);
    }
    return values;
}

static void refuse_recursion(Elaborator *e, const Function *function) {
    for (const Frame *frame = e->frame; frame; frame = frame->caller) {
        if (frame->function == function) {
            REJECT(e, "`%s` calls itself, which a function cannot; use a loop", function->name);
        }
    }
}

static Value result_of_frame(Elaborator *e, const Frame *frame) {
    const Variable *result = &frame->variables[SLOT_RESULT];
    if (result->certainty == VARIABLE_MISSHAPEN) {
        REJECT(e, "`%s` returns results of different shapes", frame->function->name);
    }
    if (!frame->in_prelude && has_value(result->value)) {
        require(e, frame->variables[SLOT_RETURNED].value.scalar,
                format_text(e->context, "`%s` ends without a `return`", frame->function->name));
    }
    Tensor *tensor = result->value.tensor;
    if (tensor && tensor->owner >= frame->variables &&
        tensor->owner < frame->variables + frame->function->names.count) {
        tensor->owner = nullptr;
    }
    return result->value;
}

Value run_function(Elaborator *e, const Function *function, const Value *arguments) {
    bool in_prelude = is_in_prelude(e, function);
    if (!in_prelude) {
        refuse_recursion(e, function);
    }
    Place call = e->place;
    Frame frame;
    enter_frame(e, &frame, function, in_prelude);
    for (uint32_t i = 0; i < function->defaults.count; i++) {
        Variable *parameter = &frame.variables[FIRST_NAMED_SLOT + i];
        *parameter = (Variable){arguments[i], .certainty = VARIABLE_SET};
        if (is_in_memory(arguments[i]) && !arguments[i].tensor->owner) {
            arguments[i].tensor->owner = parameter;
        }
    }
    run_block(e, function->body);
    e->frame = frame.caller;
    e->place = call;
    return result_of_frame(e, &frame);
}

Value call_prelude(Elaborator *e, const char *name, const Value *arguments, uint32_t count) {
    const Function *function = prelude_function(name);
    g_assert(function && function->defaults.count == count);
    return run_function(e, function, arguments);
}

static const Function *function_named(const Elaborator *e, const char *name) {
    const Function *own =
        e->frame->in_prelude ? nullptr : g_hash_table_lookup(e->model->functions, name);
    if (own) {
        return own;
    }
    const Function *shared = prelude_function(name);
    return shared && (shared->kind == FUNCTION_PUBLIC || e->frame->low_level) ? shared : nullptr;
}

static void offer_functions(Suggestion *suggestion, GHashTable *table, bool private_too) {
    GHashTableIter iterator;
    void *found = nullptr;
    g_hash_table_iter_init(&iterator, table);
    while (g_hash_table_iter_next(&iterator, nullptr, &found)) {
        const Function *function = found;
        if (private_too || function->kind != FUNCTION_PRIVATE) {
            suggestion_offer(suggestion, function->name);
        }
    }
}

/* What other languages call the same thing. */
static const char *our_word_for(const char *name) {
    static const char *const words[][2] = {
        {"ln", "log"},          {"length", "len"},  {"std", "sd"},      {"average", "mean"},
        {"arcsin", "asin"},     {"arccos", "acos"}, {"arctan", "atan"}, {"power", "pow"},
        {"gaussian", "normal"}, {"N", "normal"},    {"U", "uniform"},   {"rectangular", "uniform"},
        {"randint", "integer"}, {"real", "re"},     {"imag", "im"},     {"angle", "arg"},
        {"diff", "derivative"}, {"t", "student_t"},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(words); i++) {
        if (g_ascii_strcasecmp(name, words[i][0]) == 0) {
            return words[i][1];
        }
    }
    return name;
}

void reject_unknown_call(Elaborator *e, const char *name, bool is_drawn) {
    Suggestion suggestion = {.typed = our_word_for(name)};
    if (is_drawn) {
        offer_functions(&suggestion, prelude()->distributions, false);
        bool is_function = function_named(e, name) && !suggestion.nearest;
        REJECT(e, "there is no distribution `%s`%s", name,
               is_function ? "; call a function with `=`" : did_you_mean(e, suggestion.nearest));
    }
    if (prelude_distribution(name)) {
        REJECT(e, "`%s` is a distribution; draw from it on a line of its own, as `x ~ %s(...)`",
               name, name);
    }
    if (strcmp(name, "correlate") == 0) {
        REJECT(e, "`correlate` gives no value; write it on a line of its own");
    }
    uint32_t slot = slot_named(e->frame->function, name);
    if (slot && variable_at(e, slot)->certainty != VARIABLE_UNSET) {
        REJECT(e, "`%s` is not a function; index it with `[...]`, or multiply with `*`", name);
    }
    offer_intrinsics(&suggestion);
    offer_functions(&suggestion, prelude()->functions, false);
    if (e->model) {
        offer_functions(&suggestion, e->model->functions, true);
    }
    REJECT(e, "there is no function `%s`%s", name, did_you_mean(e, suggestion.nearest));
}

const Value *arguments_of_call(Elaborator *e, const Function *function, const Expr *call) {
    const char *why_not = nullptr;
    Place where = call->place;
    const Expr **matched = match_arguments(e, function, call->operands, &why_not, &where);
    if (!matched) {
        note_place(e, where);
        REJECT(e, "%s", why_not);
    }
    const Value *arguments = evaluate_arguments(e, function, matched);
    note_place(e, call->place);
    return arguments;
}

Value evaluate_call(Elaborator *e, const Expr *call) {
    if (call->intrinsic) {
        return run_intrinsic(e, call);
    }
    if (!call->function) {
        ((Expr *)call)->function = function_named(e, call->text);
    }
    const Function *function = call->function;
    if (!function) {
        bool is_aside = e->frame->low_level && strcmp(call->text, "precomputed") == 0;
        return is_aside ? evaluate_precomputed(e, call) : run_intrinsic(e, call);
    }
    const Value *arguments = arguments_of_call(e, function, call);
    if (function->signature) {
        return call_extern(e, function, arguments);
    }
    if (function->kind == FUNCTION_PUBLIC && has_complex(arguments, function->defaults.count)) {
        return call_complex(e, function->name, arguments, function->defaults.count);
    }
    int maths = function->kind == FUNCTION_PUBLIC ? maths_named(function->name) : -1;
    if (maths >= 0) {
        return map_elements(e, maths_mapping(maths), arguments);
    }
    return run_function(e, function, arguments);
}
