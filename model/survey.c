#include "model/form.h"
#include "model/ops.h"

/* What a loop that can end early is taken to last. */
enum { USUAL_TURNS = 24 };

unsigned draws_in(const Survey *survey) {
    unsigned kinds = survey->nested_draws;
    for (int kind = 0; kind < DRAW_KIND_COUNT; kind++) {
        kinds |= (unsigned)(survey->own_draws[kind] > 0) << kind;
    }
    return kinds;
}

Survey survey_of(const Region *region) {
    Survey survey = {.size = region->nodes.count};
    for (uint32_t i = 0; i < region->nodes.count; i++) {
        const Node *node = region->nodes.items[i];
        survey.cost += op_info[node->op].cost;
        survey.exits |= node->op == OP_EXIT;
        if (node->op == OP_DRAW) {
            survey.own_draws[node->immediate]++;
        }
        if (node->body) {
            Survey inner = survey_of(node->body);
            uint64_t turns = node->op == OP_LOOP ? node->immediate : 1;
            survey.cost += inner.cost * (double)(inner.exits ? MIN(turns, USUAL_TURNS) : turns);
            survey.size += inner.size;
            survey.nested_draws |= draws_in(&inner);
        }
    }
    return survey;
}
