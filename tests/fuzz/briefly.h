/* The interpreter, with a short time to work in. */
#pragma once

#include "worker/interpreter.h"

enum { BRIEF_FUEL = 400000 };

/* NULL if it would take too long. */
static inline Tally *interpret_briefly(const Program *program, Work work) {
    static Team *team;
    team = team ?: team_new(1, nullptr);
    g_autoptr(Tally) tally = tally_new(program->banks, program->bank_count);
    atomic_int_fast64_t fuel = BRIEF_FUEL;
    atomic_bool never = false;
    bool ran = interpret_work(team, program, work, tally, &never, &fuel, nullptr);
    return ran ? g_steal_pointer(&tally) : nullptr;
}
