/* Every lane computes every value. A set of lanes is a bit for each, and `active` says in which of
   them stores, tallies and failures count. */
#include "worker/cpu/lockstep/lockstep.h"

#include <math.h>
#include <string.h>
#include <time.h>

#include "model/capacity.h"
#include "worker/cpu/lockstep/lanes.h"

#define STEP_SECONDS 5e-9
#define CHUNK_SECONDS 2.5e-9

typedef struct {
    const Seating *seating;
    double seconds;
    _Atomic double most_used;
} Allowance;

/* An IF or a LOOP that is being run. */
typedef struct {
    uint64_t entered;
    uint64_t waiting; /* for the ELSE */
} Region;

typedef struct {
    Shift *shift;
    const Seating *seating;
    const Program *program;
    Chunk *memory;
    Batch batch;
    size_t chunks;  /* that the batch's streams fill */
    uint64_t alive; /* its streams, up to the first that has failed */
    uint64_t active;
    Region *region; /* the innermost */
    uint32_t since_poll;
    double started;
    Region regions[MOST_REGION_DEPTH + 1];
} Machine;

static Lanes lanes_at(const Machine *m, Seat seat) {
    return (Lanes){m->memory + seat.first, seat.stride};
}

static size_t chunks_of(const Machine *m, Seat seat) {
    return seat.stride ? m->chunks : 1;
}

static uint32_t index_in(const Machine *m, Seat indices, unsigned lane, uint32_t length) {
    return MIN((uint32_t)lane_get(lanes_at(m, indices), TYPE_I32, lane), length - 1);
}

static uint64_t active_where(const Machine *m, Seat condition) {
    if (condition.stride == 0) {
        return m->memory[condition.first].narrow[0] ? m->active : 0;
    }
    return m->active & lanes_where(lanes_at(m, condition), m->chunks);
}

static void fill(Machine *m, Seat seat, Type type, uint64_t bits) {
    for (size_t number = 0; number < chunks_of(m, seat); number++) {
        chunk_fill(&m->memory[seat.first + number], type, bits);
    }
}

static void number_streams(Machine *m, Seat seat) {
    for (unsigned lane = 0; lane < m->chunks * CHUNK_LANES; lane++) {
        lane_put(lanes_at(m, seat), TYPE_I64, lane, m->batch.first_stream + lane);
    }
}

/* From words that all lanes share. */
static void look_up(Machine *m, const Step *step, const uint64_t *words, const Array *array) {
    Seat indices = step->operands[0];
    if (indices.stride == 0) {
        fill(m, step->result, array->type, words[index_in(m, indices, 0, array->length)]);
        return;
    }
    FOR_EACH_LANE (lane, m->active) {
        uint64_t word = words[index_in(m, indices, lane, array->length)];
        lane_put(lanes_at(m, step->result), array->type, lane, word);
    }
}

static uint64_t *shared_words(const Machine *m, uint32_t local) {
    return (uint64_t *)&m->memory[m->seating->locals[local].first];
}

/* The element of a local that varies, which the step's index names in that lane. */
static Lanes element_of(const Machine *m, const Step *step, uint32_t local, unsigned lane) {
    size_t index = index_in(m, step->operands[0], lane, m->program->locals[local].length);
    return (Lanes){m->memory + m->seating->locals[local].first + index * m->seating->chunks, 1};
}

static void load(Machine *m, const Step *step, uint32_t local) {
    const Array *array = &m->program->locals[local];
    Lanes result = lanes_at(m, step->result);
    if (m->seating->locals[local].stride == 0) {
        look_up(m, step, shared_words(m, local), array);
    } else if (step->operands[0].stride == 0) {
        lanes_copy(result, element_of(m, step, local, 0), array->type, m->chunks);
    } else {
        FOR_EACH_LANE (lane, m->active) {
            uint64_t bits = lane_get(element_of(m, step, local, lane), array->type, lane);
            lane_put(result, array->type, lane, bits);
        }
    }
}

static void store(Machine *m, const Step *step, uint32_t local) {
    const Array *array = &m->program->locals[local];
    Lanes value = lanes_at(m, step->operands[1]);
    if (m->seating->locals[local].stride == 0) {
        uint32_t index = index_in(m, step->operands[0], 0, array->length);
        shared_words(m, local)[index] = lane_get(value, array->type, 0);
    } else if (step->operands[0].stride == 1) {
        FOR_EACH_LANE (lane, m->active) {
            uint64_t bits = lane_get(value, array->type, lane);
            lane_put(element_of(m, step, local, lane), array->type, lane, bits);
        }
    } else if (m->active == m->alive) {
        lanes_copy(element_of(m, step, local, 0), value, array->type, m->chunks);
    } else {
        lanes_copy_some(element_of(m, step, local, 0), value, array->type, m->chunks, m->active);
    }
}

static void tally(Machine *m, const Step *step, uint32_t bank) {
    uint32_t cells[MOST_LANES];
    uint64_t values[MOST_LANES];
    size_t count = 0;
    FOR_EACH_LANE (lane, m->active) {
        cells[count] = index_in(m, step->operands[0], lane, m->program->banks[bank].length);
        values[count++] = lane_get(lanes_at(m, step->operands[1]), TYPE_I64, lane);
    }
    if (count > 0 && step->operands[0].stride == 0) {
        tally_add(m->shift->tally, bank, cells[0], values, count);
    } else if (count > 0) {
        tally_scatter(m->shift->tally, bank, cells, values, count);
    }
}

/* The lower lanes run on, since one of them may fail later. */
static void fail(Machine *m, const Step *step) {
    uint64_t failing = active_where(m, step->operands[0]);
    if (failing) {
        unsigned lane = lowest_lane(failing);
        uint32_t sample = index_in(m, step->operands[1], lane, m->batch.length);
        shift_fail(m->shift, m->batch.first_stream + lane, sample);
        m->alive &= (UINT64_C(1) << lane) - 1;
        m->active &= m->alive;
    }
}

/* Unlike the time of day, it does not run on while other programs have the processor. */
static double thread_seconds(void) {
    struct timespec now;
    clock_gettime(CLOCK_THREAD_CPUTIME_ID, &now);
    return (double)now.tv_sec + 1e-9 * (double)now.tv_nsec;
}

static void note_time_used(Allowance *allowance, double used) {
    double most = allowance->most_used;
    while (most < used && !atomic_compare_exchange_weak(&allowance->most_used, &most, used)) {
    }
}

static bool must_stop(Machine *m, uint32_t instructions_run) {
    m->since_poll += instructions_run;
    if (m->since_poll < POLL_INTERVAL) {
        return false;
    }
    m->since_poll = 0;
    const Task *task = m->shift->task;
    return *task->cancel ||
           thread_seconds() - m->started > ((const Allowance *)task->context)->seconds;
}

static void enter_region(Machine *m, uint64_t taking) {
    *++m->region = (Region){.entered = m->active, .waiting = m->active & ~taking};
    m->active = taking;
}

/* At the END of a region: whether it is a loop, and has begun another turn. */
static bool turns_again(Machine *m, uint32_t start) {
    const Instruction *head = &m->program->code[start];
    Seat turn = m->seating->steps[start].result;
    if (head->op != OP_LOOP || !m->active ||
        m->memory[turn.first].narrow[0] + 1 == head->immediate) {
        return false;
    }
    fill(m, turn, TYPE_I32, m->memory[turn.first].narrow[0] + 1);
    return true;
}

/* Gives the position of the next instruction. An arm or a loop that no lane is left in is skipped
   up to its ELSE or END. */
static uint32_t steer(Machine *m, uint32_t at) {
    const Instruction *instruction = &m->program->code[at];
    const Step *step = &m->seating->steps[at];
    switch (instruction->op) {
    case OP_IF:
        enter_region(m, active_where(m, step->operands[0]));
        break;
    case OP_ELSE:
        m->active = m->region->waiting & m->alive;
        break;
    case OP_LOOP:
        enter_region(m, m->active);
        fill(m, step->result, TYPE_I32, 0);
        break;
    case OP_EXIT:
        m->active &= ~active_where(m, step->operands[0]);
        break;
    default: /* OP_END */
        if (turns_again(m, instruction->partner)) {
            return instruction->partner + 1;
        }
        m->active = m->region->entered & m->alive;
        m->region--;
        return at + 1;
    }
    return m->active ? at + 1 : instruction->partner;
}

/* What is not arithmetic. Gives the position of the next instruction. */
static uint32_t perform(Machine *m, uint32_t at) {
    const Instruction *instruction = &m->program->code[at];
    const Step *step = &m->seating->steps[at];
    uint32_t which = (uint32_t)instruction->immediate;
    switch (instruction->op) {
    case OP_CONSTANT:
        fill(m, step->result, instruction->type, instruction->immediate);
        break;
    case OP_SEED:
        fill(m, step->result, TYPE_I64, m->shift->task->work.seed);
        break;
    case OP_STREAM:
        number_streams(m, step->result);
        break;
    case OP_LENGTH:
        fill(m, step->result, TYPE_I32, m->batch.length);
        break;
    case OP_TABLE: {
        const Array *table = &m->program->tables[which];
        look_up(m, step, m->program->table_data + table->offset, table);
        break;
    }
    case OP_LOAD:
        load(m, step, which);
        break;
    case OP_STORE:
        store(m, step, which);
        break;
    case OP_TALLY:
        tally(m, step, which);
        break;
    case OP_FAIL:
        fail(m, step);
        return m->alive ? at + 1 : m->program->code_length;
    default:
        return steer(m, at);
    }
    return at + 1;
}

/* Runs up to the next instruction that is not arithmetic, and gives its position. It stands apart
   so that its few variables have the registers to themselves. */
[[gnu::noinline]] static uint32_t calculate(const Step *steps, uint32_t at, Chunk *memory,
                                            size_t chunks) {
    for (;; at++) {
        const Seat *result = &steps[at].result;
        const Seat *operands = steps[at].operands;
        Operation operation = {
            .result = {memory + result->first, 1},
            .operands = {{memory + operands[0].first, operands[0].stride},
                         {memory + operands[1].first, operands[1].stride},
                         {memory + operands[2].first, operands[2].stride}},
            .chunks = result->stride ? chunks : 1,
        };
        if (!lanes_evaluate(steps[at].form, operation)) {
            return at;
        }
    }
}

static bool run_batch(Machine *m) {
    memset(m->memory, 0, m->seating->local_chunks * sizeof(Chunk));
    m->chunks = (m->batch.stream_count + CHUNK_LANES - 1) / CHUNK_LANES;
    m->active = m->alive = first_lanes(m->batch.stream_count);
    m->region = m->regions;
    uint32_t end = m->program->code_length;
    uint32_t at = 0;
    while ((at = calculate(m->seating->steps, at, m->memory, m->chunks)) < end) {
        uint32_t next = perform(m, at);
        if (next <= at && must_stop(m, at + 1 - next)) {
            return false;
        }
        at = next;
    }
    return !must_stop(m, end);
}

static bool compute(Shift *shift) {
    Allowance *allowance = shift->task->context;
    const Seating *seating = allowance->seating;
    Machine m = {
        .shift = shift,
        .started = thread_seconds(),
        .seating = seating,
        .program = seating->program,
        .memory = g_aligned_alloc0(seating->all_chunks + 1, sizeof(Chunk), alignof(Chunk)),
    };
    bool finished = true;
    while (finished && shift_next(shift, &m.batch)) {
        finished = run_batch(&m);
    }
    g_aligned_free(m.memory);
    note_time_used(allowance, thread_seconds() - m.started);
    return finished;
}

/* Narrower batches, if that is what it takes to give each thread one. */
static uint32_t chunks_a_batch(const Team *team, const Seating *seating, uint64_t samples) {
    uint64_t share = samples / seating->program->stream_length / team_size(team);
    return (uint32_t)CLAMP((share + CHUNK_LANES - 1) / CHUNK_LANES, 1, seating->chunks);
}

double lockstep_guess_seconds(const Team *team, const Seating *seating, uint64_t samples) {
    uint32_t chunks = chunks_a_batch(team, seating, samples);
    double streams = (double)samples / seating->program->stream_length;
    double batches = ceil(streams / (chunks * CHUNK_LANES) / team_size(team));
    double share_of_length = fmin(streams, 1);
    return batches * share_of_length * seating->steps_a_batch *
           (STEP_SECONDS + chunks * CHUNK_SECONDS);
}

bool lockstep_run(Team *team, const Seating *seating, Work work, double *seconds, Tally *tally,
                  const atomic_bool *cancel, GError **error) {
    Allowance allowance = {.seating = seating, .seconds = *seconds};
    Task task = {
        .program = seating->program,
        .work = work,
        .cancel = cancel,
        .batch_streams = chunks_a_batch(team, seating, work.sample_count) * CHUNK_LANES,
        .compute = compute,
        .context = &allowance,
    };
    bool finished = team_run(team, &task, tally, error);
    *seconds -= allowance.most_used;
    return finished;
}
