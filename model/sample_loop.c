#include "model/sample_loop.h"

bool sample_loop_find(const Program *program, SampleLoop *loop) {
    const Instruction *code = program->code;
    unsigned found = 0;
    for (uint32_t at = 0; at < program->code_length; at++) {
        const Instruction *test = &code[code[at].a];
        if (code[at].op == OP_EXIT && test->op == OP_LE && code[test->a].op == OP_LENGTH) {
            *loop = (SampleLoop){.start = test->b, .exit = at, .end = code[at].partner};
            found++;
        }
    }
    if (found != 1 || code[loop->end].partner != loop->start) {
        return false;
    }
    for (uint32_t at = 0; at < loop->start; at++) {
        if (code[at].op >= OP_IF && code[at].op <= OP_LOOP && code[at].partner > loop->start) {
            return false;
        }
    }
    return true;
}
