#include "cli/trial.h"

#include "proto/result.h"

enum { TRIAL_STREAMS = 256 };

Tally *trial_run(Device *device, const Plan *plan, Stage stage, Work work, GError **error) {
    g_autoptr(Program) program = plan_decoded_program(plan, stage);
    Kernel *kernel = device->type->load(device, program, error);
    if (!kernel) {
        return nullptr;
    }
    g_autoptr(Tally) tally = plan_new_tally(plan, stage);
    atomic_bool cancel = false;
    bool ran = device->type->run(device, kernel, work, tally, &cancel, error);
    device->type->unload(device, kernel);
    return ran ? g_steal_pointer(&tally) : nullptr;
}

static Job *job_of_inputs(const Job *job, GError **error) {
    g_autoptr(json_t) whole = job_to_json(job);
    json_t *params = json_object_get(whole, "params");
    json_object_update_new(params, sweep_point_json(&job->sweep, 0));
    g_autoptr(json_t) bare = json_pack("{ss sO si ss}", "model", job->source, "params", params,
                                       "loop_limit", (int)job->loop_limit, "on_invalid", "skip");
    Job *trial = job_from_json(bare, error);
    if (trial) {
        trial->inputs_as_outputs = true;
    }
    return trial;
}

static Tally *run_soundly(Device *device, const Job *job, const Plan *plan, Stage stage,
                          GError **error) {
    uint64_t samples = stage == STAGE_PILOT ? plan_pilot_samples(plan)
                                            : (uint64_t)TRIAL_STREAMS * plan_stream_length(plan);
    Work work = {.seed = job->seed, .sample_count = samples};
    g_autoptr(Tally) tally = trial_run(device, plan, stage, work, error);
    uint64_t sample = 0;
    if (tally && tally_failed(tally, &sample)) {
        g_autofree char *explanation = plan_explain_failure(job, plan, sample, nullptr);
        error_set(error, ERROR_FAILED, "%s", explanation);
        return nullptr;
    }
    return g_steal_pointer(&tally);
}

Plan *trial_plan(Device *device, const Job *job, GError **error) {
    g_auto(Diagnostic) fault = {};
    g_autoptr(Plan) plan = plan_compile(job, &fault);
    while (!fault.message && !plan_is_ready(plan)) {
        g_autoptr(Tally) pilot = run_soundly(device, job, plan, STAGE_PILOT, error);
        if (!pilot) {
            return nullptr;
        }
        plan_take_pilot(plan, pilot, &fault);
    }
    if (fault.message) {
        g_autofree char *message = diagnostic_format(&fault);
        error_set(error, ERROR_BAD_INPUT, "%s", message);
        return nullptr;
    }
    return g_steal_pointer(&plan);
}

json_t *trial_inputs(const Job *job, GError **error) {
    g_autoptr(Job) trial = job_of_inputs(job, error);
    g_autoptr(Device) device = trial ? device_open("cpu", 0, error) : nullptr;
    g_autoptr(Plan) plan = device ? trial_plan(device, trial, error) : nullptr;
    g_autoptr(Tally) tally = plan ? run_soundly(device, trial, plan, STAGE_MAIN, error) : nullptr;
    if (!tally) {
        return nullptr;
    }
    g_autoptr(json_t) result = result_json(trial, plan, tally, &(ResultFacts){.state = JOB_DONE});
    return json_incref(json_object_get(result, "outputs"));
}
