/* What a board does of a program: seed a stream, and take its samples. The host does the rest,
   which is to put the stream's totals into the tally. */
#pragma once

#include "fpga_bridge/circuit/netlist.h"
#include "fpga_bridge/protocol.h"
#include "model/program.h"
#include "model/sample_loop.h"

/* The numbers of GATE_INPUT. A lane's stream is the first plus its offset. */
enum { INPUT_SEED, INPUT_FIRST_STREAM, INPUT_OFFSET, INPUT_FIRST_PARAMETER };

enum { WORD_BITS = 16, MOST_PARAMETERS = 64 };

/* Of State.local: the state says whether a sample has failed. */
static constexpr uint32_t FAILURE_FLAG = UINT32_MAX;

/* A value that one sample hands on to the next. */
typedef struct {
    Wire now;
    Wire initial;
    Wire next;
    uint32_t local;
    uint32_t element;
    bool is_result;
} State;

typedef struct {
    Netlist *netlist;
    GArray *states;     /* of State; a GATE_STATE holds its position here */
    GArray *parameters; /* of int64_t: constants of the program that are not built in */
    SampleLoop loop;
    uint32_t stream_length;
} Circuit;

static inline State *state_at(const Circuit *circuit, uint32_t number) {
    return &g_array_index(circuit->states, State, number);
}

Circuit *circuit_new(uint32_t stream_length);
void circuit_free(Circuit *circuit);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Circuit, circuit_free)

/* The error says why the program makes no circuit. */
Circuit *circuit_trace(const Program *program, GError **error);

/* By wire: whether a result depends on it. */
bool *circuit_live_gates(const Circuit *circuit);

/* Names the circuit, whatever its parameters' values. */
void circuit_hash(const Circuit *circuit, uint8_t hash[BOARD_HASH_BYTES]);

/* Narrows the span of each state to what a stream can reach. */
void circuit_bound(Circuit *circuit);

/* How many words of WORD_BITS hold a wire's values. */
unsigned circuit_words(const Circuit *circuit, Wire wire);

/* Of one stream: those of each result in turn, the lowest first. */
unsigned circuit_result_words(const Circuit *circuit);

/* The same in gates that each fit a clock, of which at most so many are OP_MUL. */
Circuit *circuit_map(const Circuit *circuit, unsigned multipliers);
