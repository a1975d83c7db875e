#include "model/kink.h"

#include <math.h>

enum { MOST_TERMS = 40, MOST_STEPS = 200 };

/* The builder rounds the constants that it merges. */
#define ROUNDING 0x1p-40

/* A weighted sum of nodes, in which NULL stands for 1. */
typedef struct {
    const Node *nodes[MOST_TERMS];
    double weights[MOST_TERMS];
    double sizes[MOST_TERMS]; /* of what went into each weight */
    uint32_t count;
} Sum;

typedef struct {
    const Sum *tie; /* zero at the tie; NULL while it is being worked out */
    uint32_t steps;
} Proof;

static uint32_t place_of(const Sum *sum, const Node *node) {
    uint32_t place = 0;
    while (place < sum->count && sum->nodes[place] != node) {
        place++;
    }
    return place;
}

static bool add_term(Sum *sum, const Node *node, double weight) {
    uint32_t place = place_of(sum, node);
    if (place >= MOST_TERMS) {
        return false;
    }
    sum->count = MAX(sum->count, place + 1);
    sum->nodes[place] = node;
    sum->weights[place] += weight;
    sum->sizes[place] += fabs(weight);
    return true;
}

static bool is_zero_at(const Sum *sum, uint32_t place) {
    return fabs(sum->weights[place]) <= ROUNDING * sum->sizes[place];
}

static bool is_multiple_of(Sum *sum, const Sum *tie) {
    uint32_t leader = 0;
    while (leader < tie->count && (!tie->nodes[leader] || is_zero_at(tie, leader))) {
        leader++;
    }
    uint32_t place = leader < tie->count ? place_of(sum, tie->nodes[leader]) : sum->count;
    double factor = place < sum->count ? sum->weights[place] / tie->weights[leader] : 0;
    bool cancels = true;
    for (uint32_t i = 0; i < tie->count; i++) {
        cancels &= add_term(sum, tie->nodes[i], -factor * tie->weights[i]);
    }
    for (uint32_t i = 0; i < sum->count; i++) {
        cancels &= is_zero_at(sum, i);
    }
    return cancels;
}

static bool agree(Proof *proof, Scalar a, Scalar b);

static bool vanishes(Proof *proof, Scalar value) {
    return proof->tie && agree(proof, value, real(0));
}

/* Returns false if the value is too involved. */
static bool add_value(Proof *proof, Sum *sum, Scalar value, double weight) {
    const Node *node = value.node;
    if (!node) {
        return add_term(sum, nullptr, weight * number_of(value));
    }
    if (++proof->steps > MOST_STEPS) {
        return false;
    }
    const Scalar *operands = node->operands;
    bool is_product = node->op == OP_MUL || node->op == OP_FMA;
    Scalar addend = node->op == OP_FMA ? operands[2] : real(0);
    if (node->op == OP_ADD || node->op == OP_SUB) {
        return add_value(proof, sum, operands[0], weight) &&
               add_value(proof, sum, operands[1], node->op == OP_ADD ? weight : -weight);
    }
    if (node->op == OP_CONVERT && is_float(operands[0].type) && is_float(node->type)) {
        return add_value(proof, sum, operands[0], weight);
    }
    if ((is_product || node->op == OP_DIV) && is_constant(operands[1])) {
        double factor = is_product ? number_of(operands[1]) : 1 / number_of(operands[1]);
        return add_value(proof, sum, operands[0], weight * factor) &&
               add_value(proof, sum, addend, weight);
    }
    if (is_product && (vanishes(proof, operands[0]) || vanishes(proof, operands[1]))) {
        return add_value(proof, sum, addend, weight);
    }
    bool is_safe_quotient = node->op == OP_DIV && range_abs(range_of(operands[1])).low > 0;
    return (is_safe_quotient && vanishes(proof, operands[0])) || add_term(sum, node, weight);
}

static bool add_difference(Proof *proof, Sum *sum, Scalar a, Scalar b) {
    return add_value(proof, sum, a, 1) && add_value(proof, sum, b, -1);
}

static bool agree(Proof *proof, Scalar a, Scalar b) {
    Sum difference = {};
    return add_difference(proof, &difference, a, b) && is_multiple_of(&difference, proof->tie);
}

bool agree_at_tie(const Node *comparison, Scalar a, Scalar b) {
    Sum tie = {};
    return add_difference(&(Proof){}, &tie, comparison->operands[0], comparison->operands[1]) &&
           agree(&(Proof){.tie = &tie}, a, b);
}
