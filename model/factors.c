#include "model/factors.h"

enum {
    MOST_SPLIT_ELEMENTS = 50,
    MOST_NAMED_MEMBERS = 6,
    MOST_INDICES = 2000, /* outputs times factors */
    MOST_KEPT_DRAWS = 100000,
};

bool splits_into_factors(const Elaborator *e, Law law, Shape shape) {
    return e->form && e->form->studies_sensitivity && !draws_path(law) &&
           size_of(shape) <= MOST_SPLIT_ELEMENTS;
}

/* A forest over the copula's rows, in which each group's root is its first row. */
static uint32_t root_of(const uint32_t *parents, uint32_t row) {
    while (parents[row] != row) {
        row = parents[row];
    }
    return row;
}

static void unite(uint32_t *parents, uint32_t one, uint32_t other) {
    uint32_t first = root_of(parents, one);
    uint32_t second = root_of(parents, other);
    parents[first] = parents[second] = parents[one] = parents[other] = MIN(first, second);
}

static uint32_t *groups_of(Elaborator *e, const Copula *copula, uint32_t size) {
    uint32_t *parents = NEW(e->context, uint32_t, size);
    uint32_t row = 0;
    for (uint32_t i = 0; i < copula->variables.count; i++) {
        const Origin *origin = copula->variables.items[i];
        Shape shape = shape_of(origin->value);
        bool splits = splits_into_factors(e, origin->law, shape);
        for (uint32_t first = row; row < first + size_of(shape); row++) {
            parents[row] = splits ? row : first;
        }
    }
    for (uint32_t i = 0; i < copula->links.count; i++) {
        const Link *link = &copula->links.items[i];
        if (!is_number(link->correlation, 0)) {
            unite(parents, member_row(copula, link->a), member_row(copula, link->b));
        }
    }
    for (row = 0; row < size; row++) {
        parents[row] = parents[parents[row]];
    }
    return parents;
}

typedef struct {
    const char *text;
    uint32_t members;
} GroupName;

static void add_member(Context *context, GroupName *name, const char *member) {
    if (++name->members == 1) {
        name->text = member;
    } else if (name->members <= MOST_NAMED_MEMBERS + 1) {
        member = name->members <= MOST_NAMED_MEMBERS ? member : "...";
        name->text = format_text(context, "%s+%s", name->text, member);
    }
}

/* A variable that lies wholly in one group goes by its own name. */
static void add_variable(Elaborator *e, GroupName *names, const Origin *origin,
                         const uint32_t *groups) {
    const char *name = name_at(e, origin->slot);
    Shape shape = shape_of(origin->value);
    bool is_whole = true;
    for (uint32_t i = 0; i < size_of(shape); i++) {
        is_whole &= groups[i] == groups[0];
    }
    for (uint32_t i = 0; i < (is_whole ? 1 : size_of(shape)); i++) {
        add_member(e->context, &names[groups[i]],
                   is_whole ? name : element_name(e->context, name, shape, i));
    }
}

const char **factors_of_copula(Elaborator *e, const Copula *copula, uint32_t size) {
    const char **factors = NEW(e->context, const char *, size);
    if (!e->form->studies_sensitivity) {
        return factors;
    }
    const uint32_t *groups = groups_of(e, copula, size);
    GroupName *names = NEW(e->context, GroupName, size);
    for (uint32_t i = 0, row = 0; i < copula->variables.count; i++) {
        add_variable(e, names, copula->variables.items[i], groups + row);
        row += size_of(shape_of(copula->variables.items[i]->value));
    }
    for (uint32_t row = 0; row < size; row++) {
        factors[row] = names[groups[row]].text;
    }
    return factors;
}

static void number_draws(Form *form, const Region *region, GHashTable *numbers) {
    for (uint32_t i = 0; region && i < region->nodes.count; i++) {
        Node *node = region->nodes.items[i];
        number_draws(form, node->body, numbers);
        if (node->op != OP_DRAW) {
            continue;
        }
        void *name = (void *)node->factor;
        if (!g_hash_table_contains(numbers, name)) {
            g_hash_table_insert(numbers, name, GUINT_TO_POINTER(form->factors.count));
            APPEND(form->builder->context, form->factors, node->factor);
        }
        form->factor_numbers[node->id] = GPOINTER_TO_UINT(g_hash_table_lookup(numbers, name));
    }
}

void list_factors(Form *form) {
    Context *context = form->builder->context;
    form->factor_numbers = NEW(context, uint32_t, form->builder->node_count);
    number_draws(form, form->builder->root, new_map(context, g_str_hash, g_str_equal));
    if (form->factors.count == 0) {
        fault(context, (Place){}, "\"sensitivity\" needs inputs, and the model draws none");
    }
    if ((uint64_t)form->factors.count * form->outputs.count > MOST_INDICES) {
        fault(context, (Place){},
              "\"sensitivity\" takes up to %d pairs of an input and an output, and the model has "
              "%u inputs and %u outputs",
              MOST_INDICES, form->factors.count, form->outputs.count);
    }
    double draws = survey_of(form->builder->root).fixed_draws;
    if (draws > MOST_KEPT_DRAWS) {
        fault(context, (Place){},
              "\"sensitivity\" takes up to %d draws in a sample, and the model makes %.15g",
              MOST_KEPT_DRAWS, draws);
    }
}
