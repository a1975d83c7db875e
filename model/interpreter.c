#include "model/interpreter.h"

#include "model/evaluate.h"

#ifdef INTERPRET_PACKED
typedef PackedInstruction Step;
typedef PackedArray StepArray;
typedef uint_fast16_t Position;
#define WIDE_IMMEDIATE(program, step) ((program)->table_data[(step)->immediate])
#else
typedef Instruction Step;
typedef Array StepArray;
typedef uint32_t Position;
#define WIDE_IMMEDIATE(program, step) ((step)->immediate)
#endif

size_t interpreter_words(const InterpretedProgram *program) {
    return (size_t)program->code_length + program->local_words;
}

static uint32_t clamp_index(uint64_t index, uint32_t length) {
    return index < length ? (uint32_t)index : length - 1;
}

static Position element(const StepArray *array, uint64_t index) {
    return array->offset + clamp_index(index, array->length);
}

static bool stop_requested(Interpreter *interpreter, uint32_t instructions_run) {
    interpreter->since_poll += instructions_run;
    if (interpreter->since_poll < POLL_INTERVAL) {
        return false;
    }
    interpreter->since_poll = 0;
    return interpreter->should_stop && interpreter->should_stop(interpreter->context);
}

static void tally(Interpreter *interpreter, uint32_t bank, uint64_t index, uint64_t value) {
    uint32_t cell = clamp_index(index, interpreter->program->banks[bank].length);
    interpreter->tally(interpreter->context, bank, cell, value);
}

#ifndef INTERPRET_PACKED
static bool call_extern(const Interpreter *interpreter, uint64_t immediate, uint64_t *locals) {
    const Program *program = interpreter->program;
    ExternCall call = {
        .callee = &program->externs[extern_number_in(immediate)],
        .stride = 1,
        .lanes = 1,
    };
    call.frames = locals + program->locals[extern_local_in(immediate)].offset;
    return !interpreter->caller || interpreter->caller->call(interpreter->caller, call);
}
#endif

/* A case of its own for each operation spares a second dispatch inside evaluate(). */
#define PURE(op)                                                                                   \
    case op:                                                                                       \
        values[at] = evaluate(op, step->type, code[step->a].type, a, b, values[step->c]);          \
        break

StreamEnd interpret_stream(Interpreter *interpreter, uint64_t stream, uint32_t length) {
    const InterpretedProgram *program = interpreter->program;
    const Step *code = program->code;
    uint64_t *values = interpreter->memory;
    uint64_t *locals = values + program->code_length;
    for (size_t i = 0; i < interpreter_words(program); i++) {
        values[i] = 0;
    }

    for (Position at = 0; at < program->code_length; at++) {
        const Step *step = &code[at];
        uint64_t a = values[step->a];
        uint64_t b = values[step->b];
        switch (step->op) {
            PURE(OP_ADD);
            PURE(OP_SUB);
            PURE(OP_MUL);
            PURE(OP_DIV);
            PURE(OP_SQRT);
            PURE(OP_FMA);
            PURE(OP_ABS);
            PURE(OP_FLOOR);
            PURE(OP_MIN);
            PURE(OP_MAX);
            PURE(OP_AND);
            PURE(OP_OR);
            PURE(OP_XOR);
            PURE(OP_SHL);
            PURE(OP_SHR);
            PURE(OP_SAR);
            PURE(OP_ROTL);
            PURE(OP_REVERSE);
            PURE(OP_EQ);
            PURE(OP_NE);
            PURE(OP_LT);
            PURE(OP_LE);
            PURE(OP_SELECT);
            PURE(OP_CONVERT);
            PURE(OP_BITCAST);
        case OP_CONSTANT:
            values[at] = WIDE_IMMEDIATE(program, step);
            break;
        case OP_SEED:
            values[at] = interpreter->seed;
            break;
        case OP_STREAM:
            values[at] = stream;
            break;
        case OP_LENGTH:
            values[at] = length;
            break;
        case OP_TABLE:
            values[at] = program->table_data[element(&program->tables[step->immediate], a)];
            break;
        case OP_LOAD:
            values[at] = locals[element(&program->locals[step->immediate], a)];
            break;
        case OP_STORE:
            locals[element(&program->locals[step->immediate], a)] = b;
            break;
        case OP_TALLY:
            tally(interpreter, (uint32_t)step->immediate, a, b);
            break;
#ifndef INTERPRET_PACKED
        case OP_EXTERN:
            if (!call_extern(interpreter, step->immediate, locals)) {
                return STREAM_STOPPED;
            }
            break;
#endif
        case OP_IF:
            at = a ? at : step->partner;
            break;
        case OP_ELSE:
            at = step->partner;
            break;
        case OP_LOOP:
            values[at] = 0;
            break;
        case OP_EXIT:
            at = a ? step->partner : at;
            break;
        case OP_END: {
            Position start = step->partner;
            const Step *head = &code[start];
            if (head->op == OP_LOOP && ++values[start] < WIDE_IMMEDIATE(program, head)) {
                if (stop_requested(interpreter, at - start)) {
                    return STREAM_STOPPED;
                }
                at = start;
            }
            break;
        }
        default: /* OP_FAIL */
            if (a) {
                interpreter->failed_sample = clamp_index(b, length);
                return STREAM_FAILED;
            }
        }
    }
    return stop_requested(interpreter, program->code_length) ? STREAM_STOPPED : STREAM_DONE;
}
