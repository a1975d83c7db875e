/* Tasks that call externs. They go only to workers that provide the user's code, in the version
   that the first of them had.

   The referee cannot run that code, so nothing could show which of two workers is right. Their
   results are believed, and an audit that differs casts doubt on the code and not on the worker. */
#include <inttypes.h>
#include <math.h>

#include "coordinator/scheduler/state.h"

/* Rarer than other audits, since the least of them is one sample, which may take an hour. */
enum { LEASES_PER_REPEAT = 32 };

#define REPEAT_SECONDS 0.02

bool task_calls_externs(const Task *task) {
    return task->spec.externs && task->spec.externs->count > 0;
}

/* One that provides any is kept for them, as the same machine has a CPU worker for all else. */
bool member_suits_externs(const Member *member, const Task *task) {
    if (!task_calls_externs(task)) {
        return member->externs.count == 0;
    }
    return !extern_versions_lack(&member->externs, task->spec.externs);
}

void task_bind_externs(Task *task, const Member *member) {
    if (task_calls_externs(task) && !task->open_externs) {
        task->open_externs = g_memdup2(task->spec.externs, sizeof(ExternVersions));
        extern_versions_bind(task->spec.externs, &member->externs);
    }
}

/* So that code which could not even be called may be replaced. */
void task_unbind_if_unused(Scheduler *scheduler, Task *task) {
    if (task->open_externs && !task->tried && g_hash_table_size(task->leases) == 0) {
        *task->spec.externs = *task->open_externs;
        g_clear_pointer(&task->open_externs, g_free);
        g_hash_table_add(scheduler->stirred, task);
    }
}

/* NULL if some worker provides them. */
char *why_externs_are_lacking(const Scheduler *scheduler, const Task *task) {
    if (!task_calls_externs(task)) {
        return nullptr;
    }
    g_autofree char *nearest = nullptr;
    for (GList *link = scheduler->members.head; link; link = link->next) {
        const Member *member = link->data;
        if (member->status.draining) {
            continue;
        }
        if (member_suits_externs(member, task)) {
            return nullptr;
        }
        if (!nearest && extern_versions_find(&member->externs, task->spec.externs->items[0].name)) {
            g_autofree char *provided = extern_versions_text(&member->externs);
            nearest = g_strdup_printf("%s has %s", member->status.identity->name, provided);
        }
    }
    g_autofree char *wanted = extern_versions_text(task->spec.externs);
    return g_strdup_printf("no connected worker provides %s; %s", wanted,
                           nearest ?: "start one with --extern");
}

/* As audit_draw. A worker in this process is audited too, since it is the code that is on trial. */
uint64_t repeat_draw(Scheduler *scheduler, const Task *task, Standing *standing) {
    double rate = standing_rate(standing);
    bool is_settled = task->spec.local_only || ledger_doubt(task->spec.ledger);
    if (is_settled || rate == 0 ||
        (standing->audited && g_rand_int_range(scheduler->random, 0, LEASES_PER_REPEAT) != 0)) {
        return 0;
    }
    standing->audited = true;
    return (uint64_t)fmax(rate * REPEAT_SECONDS, 1);
}

void repeat_note_difference(Scheduler *scheduler, const Audit *audit, const Member *checker) {
    const Task *task = audit->task;
    const Identity *first = audit->claim.worker;
    const Identity *second = checker->status.identity;
    uint64_t start = audit->range.first * ledger_stream_length(task->spec.ledger);
    uint64_t last = start + ledger_samples_in(task->spec.ledger, audit->range) - 1;
    g_autofree char *code = extern_versions_text(task->spec.externs);
    g_autofree char *where = first->id == second->id
                                 ? g_strdup_printf("in two runs on %s", first->name)
                                 : g_strdup_printf("on %s and on %s", first->name, second->name);
    g_autofree char *doubt = g_strdup_printf(
        "%s is not deterministic: samples %" PRIu64 " to %" PRIu64 " came out differently %s, so "
        "the digest cannot be reproduced, and the error bars hold only if its calls are "
        "independent; give it any random numbers or seed as arguments",
        code, start, last, where);
    emit_note(scheduler, "job %" PRId64 ": %s", task->spec.job, doubt);
    ledger_cast_doubt(task->spec.ledger, doubt);
}
