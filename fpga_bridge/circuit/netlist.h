/* A graph of gates on signed 64-bit integers, in which a truth value is 0 or 1. Constants fold and
   equal gates are shared. Each gate knows the span of its values, and so how many bits it needs. */
#pragma once

#include <glib.h>

#include "model/ir.h"

/* A gate's position. Its inputs come before it, and one that it lacks is wire 0, the constant 0. */
typedef uint32_t Wire;

/* One of these, or OP_CONSTANT, OP_ADD to OP_MUL, OP_MIN to OP_ROTL, OP_EQ, OP_LT or OP_SELECT.
   Shifts and rotations are by constants. */
typedef unsigned GateKind;
enum {
    GATE_INPUT = OP_COUNT, /* number `value` of those that the host and the engine give */
    GATE_TURN,             /* the sample's number within its stream */
    GATE_STATE,            /* number `value`, as the sample before left it */
    GATE_IMPOSSIBLE,       /* something that no circuit here computes */
    GATE_WRAP,             /* the low 32 bits, as a signed number */
    GATE_JOIN,             /* a * 2^c + b, where b has only the c low bits */
};

typedef struct {
    int64_t low;
    int64_t high;
} Span;

#define WHOLE_SPAN ((Span){INT64_MIN, INT64_MAX})
#define NARROW_SPAN ((Span){INT32_MIN, INT32_MAX})

typedef struct {
    GateKind kind;
    Wire in[3];
    int64_t value;
    Span span;
    bool is_preset; /* the same all through a stream, and within the setter's powers */
} Gate;

typedef struct Netlist Netlist;

Netlist *netlist_new(void);
void netlist_free(Netlist *netlist);

uint32_t netlist_size(const Netlist *netlist);

/* It stays where it is until the netlist is freed. */
Gate *gate_at(const Netlist *netlist, Wire wire);

Wire gate_constant(Netlist *netlist, int64_t value);

/* A gate with no inputs. */
Wire gate_source(Netlist *netlist, GateKind kind, int64_t value, Span span);

Wire gate_of(Netlist *netlist, GateKind kind, Wire a, Wire b, Wire c);
Wire gate_binary(Netlist *netlist, GateKind kind, Wire a, Wire b);
Wire gate_with_constant(Netlist *netlist, GateKind kind, Wire a, int64_t b);

static inline bool gate_is_constant(const Netlist *netlist, Wire wire) {
    return gate_at(netlist, wire)->kind == OP_CONSTANT;
}

static inline bool gate_has_inputs(const Gate *gate) {
    return gate->kind != OP_CONSTANT && (gate->kind < GATE_INPUT || gate->kind > GATE_IMPOSSIBLE);
}

/* Of a gate that has inputs, from their spans. */
Span span_of_gate(GateKind kind, const Span in[3]);
Span span_hull(Span a, Span b);

/* The bits that hold it: in two's complement if it reaches below zero, and otherwise unsigned. */
unsigned span_bits(Span span);
unsigned span_signed_bits(Span span);
