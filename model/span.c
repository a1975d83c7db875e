#include "model/span.h"

#include "model/ops.h"

enum { LONG_LOOP_COST = 1 << 24 };

uint32_t end_of(const Program *program, uint32_t at) {
    uint32_t next = program->code[at].partner;
    return program->code[next].op == OP_ELSE ? program->code[next].partner : next;
}

uint32_t span_cost(const Program *program, Span span, uint32_t limit) {
    uint64_t cost = 0;
    for (uint32_t at = span.first; at < span.end && cost < limit; at++) {
        const Instruction *step = &program->code[at];
        cost += op_info[step->op].cost;
        if (step->op == OP_LOOP) {
            cost +=
                step->immediate * (1 + span_cost(program, (Span){at + 1, step->partner}, limit));
            at = step->partner;
        }
    }
    return cost < limit ? (uint32_t)cost : limit;
}

bool is_long_loop(const Program *program, uint32_t at) {
    return span_cost(program, (Span){at, end_of(program, at) + 1}, LONG_LOOP_COST) ==
           LONG_LOOP_COST;
}
