/* A job's own samples, computed again: the first few inputs and outputs of each. */
#include "coordinator/handles.h"
#include "coordinator/http/exhibits.h"

#define LONGEST_SECONDS 1.0

enum { MOST_COLUMNS = 16 };

typedef struct {
    json_t *inputs;
    json_t *outputs;
    uint64_t count;
    double deadline;
} Columns;

static void append_value(json_t *group, const ReplayValue *value, bool valid) {
    for (uint32_t i = 0; i < value->shape.rows * value->shape.columns; i++) {
        g_autofree char *name = replay_element_name(value, i);
        if (!json_object_get(group, name) && json_object_size(group) < MOST_COLUMNS) {
            json_object_set_new(group, name, json_array());
        }
        json_t *column = json_object_get(group, name);
        if (!column) {
            return;
        }
        json_array_append_new(column, valid ? value_of_number(value->values[i]) : json_null());
    }
}

static void take_sample(void *data, const Replay *replay) {
    Columns *columns = data;
    for (size_t i = 0; i < replay->value_count; i++) {
        const ReplayValue *value = &replay->values[i];
        if (value->role == ROLE_INPUT) {
            append_value(columns->inputs, value, true);
        } else if (value->role == ROLE_OUTPUT) {
            append_value(columns->outputs, value, !replay->invalid);
        }
    }
    columns->count++;
}

static bool is_out_of_time(void *data) {
    return seconds_now() > ((const Columns *)data)->deadline;
}

static GBytes *make_samples(const Subject *subject, GError **error) {
    const Job *job = subject->run->job;
    if (job->sweep.param_count > 0) {
        error_set(error, ERROR_BAD_INPUT, "a sweep has no one list of samples");
        return nullptr;
    }
    if (job->externs.count > 0) {
        error_set(error, ERROR_BAD_INPUT,
                  "only workers have this job's externs; use `ulam replay --extern`");
        return nullptr;
    }
    g_auto(Diagnostic) fault = {};
    g_autoptr(GPtrArray) models = plan_replay_models(job, subject->run->plan, &fault);
    Columns columns = {json_object(), json_object(), .deadline = seconds_now() + LONGEST_SECONDS};
    g_autoptr(json_t) body =
        json_pack("{so so}", "inputs", columns.inputs, "outputs", columns.outputs);
    uint64_t first = subject->choice.first;
    uint64_t end = MIN(first + subject->choice.count, plan_budget(subject->run->plan, job));
    Onlooker onlooker = {take_sample, is_out_of_time, &columns};
    if (!models ||
        !model_replay_range(models->pdata[0], job->seed, first, end, &onlooker, &fault)) {
        error_set(error, ERROR_FAILED, "%s", fault.message);
        return nullptr;
    }
    json_object_set_new(body, "count", json_integer((json_int_t)columns.count));
    return bytes_of_json(g_steal_pointer(&body));
}

const Exhibit samples_exhibit = {"application/json", true, make_samples};
