#include "model/form.h"

/* What a loop that can end early is taken to last. */
enum { USUAL_TURNS = 24 };

/* How often a rare branch is taken to run. */
static const double rare_turns = 1.0 / 64;

unsigned draws_in(const Survey *survey) {
    unsigned kinds = survey->nested_draws;
    for (int kind = 0; kind < DRAW_KIND_COUNT; kind++) {
        kinds |= (unsigned)(survey->own_draws[kind] > 0) << kind;
    }
    return kinds;
}

static void add_inner(Survey *survey, const Node *control) {
    Survey inner = survey_of(control->body);
    double turns = control->op == OP_LOOP ? (double)control->immediate : 1;
    if (control->op == OP_IF && control->operands[0].node && control->operands[0].node->rare) {
        turns = rare_turns;
    }
    double *total = control->invariant ? &survey->invariant_cost : &survey->cost;
    *total += inner.cost * (inner.exits ? MIN(turns, USUAL_TURNS) : turns);
    survey->nested_draws |= draws_in(&inner);
    if (inner.exits || control->op == OP_IF) {
        survey->draws_vary |= draws_in(&inner) != 0;
    } else {
        survey->draws_vary |= inner.draws_vary;
        survey->fixed_draws += inner.fixed_draws * turns;
    }
}

Survey survey_of(const Region *region) {
    Survey survey = {};
    for (uint32_t i = 0; i < region->nodes.count; i++) {
        const Node *node = region->nodes.items[i];
        survey.cost += cost_of(node);
        survey.exits |= node->op == OP_EXIT;
        if (node->op == OP_DRAW) {
            survey.own_draws[node->immediate]++;
            survey.fixed_draws++;
        }
        if (node->body) {
            add_inner(&survey, node);
        }
    }
    return survey;
}
