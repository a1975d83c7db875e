#include "model/coordinates.h"

enum {
    OPEN_TURNS = 32,     /* of a loop with no near end */
    REJECTION_TURNS = 2, /* of a distribution's own loop, which seldom needs more */
};

typedef struct {
    uint32_t first;  /* within one turn of the loop around it */
    uint32_t turns;  /* of a loop: those that have coordinates */
    uint32_t stride; /* and how many each has */
} Numbering;

struct Coordinates {
    uint32_t count;
    Numbering *by_node;
    uint32_t longest; /* of the loops that can end early, and still have coordinates to their end */
    const Node *cut;  /* a loop of the user's that is longer */
};

/* All that a distribution builds has the place of its call. */
static bool is_within_distribution(const Node *loop) {
    for (uint32_t i = 0; i < loop->body->nodes.count; i++) {
        const Node *node = loop->body->nodes.items[i];
        if (node->op == OP_DRAW && node->place.offset == loop->place.offset) {
            return true;
        }
    }
    return false;
}

static uint32_t turns_to_number(Coordinates *c, const Node *loop) {
    if (!survey_of(loop->body).exits) {
        return (uint32_t)loop->immediate;
    }
    if (is_within_distribution(loop)) {
        return (uint32_t)MIN(loop->immediate, MIN(c->longest, REJECTION_TURNS));
    }
    if (loop->immediate <= c->longest) {
        return (uint32_t)loop->immediate;
    }
    c->cut = c->cut ?: loop;
    return MIN(c->longest, OPEN_TURNS);
}

/* Returns the number after the region's last, which stops growing once it is too large. */
static uint32_t number_region(Coordinates *c, const Region *region, uint32_t next) {
    for (uint32_t i = 0; i < region->nodes.count; i++) {
        const Node *node = region->nodes.items[i];
        Numbering *own = &c->by_node[node->id];
        own->first = next;
        if (node->op == OP_DRAW) {
            next++;
        } else if (node->op == OP_IF) {
            next = number_region(c, node->body, next);
        } else if (node->op == OP_LOOP) {
            own->stride = number_region(c, node->body, 0);
            own->turns = own->stride > 0 ? turns_to_number(c, node) : 0;
            next = (uint32_t)MIN(next + (uint64_t)own->turns * own->stride, MOST_COORDINATES + 1);
        }
    }
    return next;
}

Coordinates *number_coordinates(Form *form) {
    Context *context = form->builder->context;
    const char *method = method_name(form->method);
    Coordinates *c = NEW(context, Coordinates, 1);
    c->by_node = NEW(context, Numbering, form->builder->node_count);
    for (c->longest = MOST_COORDINATES;; c->longest /= 2) {
        c->cut = nullptr;
        c->count = number_region(c, form->builder->root, 0);
        if (c->count <= MOST_COORDINATES || c->longest == 0) {
            break;
        }
    }
    if (c->count == 0 || c->count > MOST_COORDINATES) {
        fault(context, (Place){}, "\"%s\" adapts from 1 to %d draws of a sample, and this makes %s",
              method, MOST_COORDINATES, c->count > 0 ? "more" : "none");
    }
    if (c->cut) {
        APPEND(context, form->warnings,
               format_text(context,
                           "\"%s\" adapts the draws of only the first %u turns of a long loop "
                           "that can end early; it cannot seek out what only later turns bring",
                           method, c->by_node[c->cut->id].turns));
    }
    return c;
}

uint32_t coordinate_count(const Coordinates *coordinates) {
    return coordinates->count;
}

Coordinate coordinate_of(Lowering *l, const Node *draw) {
    Builder *builder = l->builder;
    const Numbering *by_node = l->form->coordinates->by_node;
    Coordinate found = {index_at(by_node[draw->id].first), boolean(true)};
    for (const Region *region = draw->scope; region->parent; region = region->parent) {
        if (!is_loop_body(region)) {
            continue;
        }
        Numbering loop = by_node[region->control->id];
        Scalar turn = l->values[region->control->id];
        if (loop.turns < region->control->immediate) {
            Scalar is_early = build_binary(builder, OP_LT, turn, index_at(loop.turns));
            found.exists = build_binary(builder, OP_AND, found.exists, is_early);
            turn = build_binary(builder, OP_MIN, turn, index_at(MAX(loop.turns, 1) - 1));
        }
        Scalar before = build_binary(builder, OP_MUL, turn, index_at(loop.stride));
        before = build_binary(builder, OP_ADD, before, index_at(loop.first));
        found.number = build_binary(builder, OP_ADD, found.number, before);
    }
    return found;
}
