#include "proto/rounds.h"

#include <math.h>

#include "adapt/adaptation.h"
#include "proto/plan_state.h"

enum { LARGEST_SCALE = 1000 };

struct Rounds {
    GPtrArray *adaptations; /* for each point that has begun */
    size_t point;
    uint32_t pilot_samples; /* of the usual pilot, which may follow */
    Bank pilot_bank;
};

static Adaptation *current_of(const Plan *plan) {
    return plan->rounds->adaptations->pdata[plan->rounds->point];
}

static const Problem *problem_of(const Plan *plan) {
    return model_problem(plan->models->pdata[plan->rounds->point]);
}

static void begin_point(Plan *plan) {
    if (rounds_are_due(plan)) {
        Adaptation *adaptation = adaptation_new(problem_of(plan), plan->job->seed);
        g_ptr_array_add(plan->rounds->adaptations, adaptation);
    } else {
        plan->pilot_samples = plan->rounds->pilot_samples;
        plan->pilot_bank = plan->rounds->pilot_bank;
    }
}

void rounds_begin(Plan *plan) {
    plan->proposals = g_new0(Proposal, plan->point_count);
    plan->rounds = g_new(Rounds, 1);
    *plan->rounds = (Rounds){
        .adaptations = g_ptr_array_new_with_free_func((GDestroyNotify)adaptation_free),
        .pilot_samples = plan->pilot_samples,
        .pilot_bank = plan->pilot_bank,
    };
    begin_point(plan);
}

bool rounds_are_due(const Plan *plan) {
    return plan->rounds && plan->rounds->point < plan->point_count;
}

size_t rounds_point(const Plan *plan) {
    return plan->rounds->point;
}

bool rounds_build(Plan *plan, Diagnostic *diagnostic) {
    Model *model = plan->models->pdata[plan->rounds->point];
    const Round *round = adaptation_round(current_of(plan));
    Weighting *weighting = &plan->layouts[plan->rounds->point].weighting;
    weighting->rounds++;
    weighting->trials += round->count;
    model_set_round(model, round);
    g_autoptr(Program) program = model_program(model, STAGE_PILOT, nullptr, diagnostic);
    if (!program) {
        return false;
    }
    plan->pilot_samples = round->count;
    plan->pilot_bank = program->banks[BANK_PILOT];
    g_clear_pointer(&plan->programs[STAGE_PILOT], g_bytes_unref);
    plan->programs[STAGE_PILOT] = program_encode(program);
    return true;
}

static void warn_of_unmet_branch(Plan *plan, const char *name) {
    g_autofree char *where = plan_point_suffix(plan->job, plan->rounds->point);
    guint count = g_strv_length(plan->warnings);
    plan->warnings = g_renew(char *, plan->warnings, count + 2);
    plan->warnings[count] = g_strdup_printf(
        "one of the ways for %s to happen was neither found nor ruled out%s; if it is possible, "
        "the estimate may leave it out",
        name, where);
    plan->warnings[count + 1] = nullptr;
}

/* An output that is no event has the failure point of its condition. */
static void keep_failure_points(Layout *layout, const Problem *problem,
                                const Adaptation *adaptation) {
    layout->weighting.inputs = g_new0(char *, problem->input_count + 1);
    for (uint32_t i = 0; i < problem->input_count; i++) {
        layout->weighting.inputs[i] = g_strdup(problem->inputs[i]);
    }
    for (uint32_t i = 0; i < layout->output_count; i++) {
        Output *output = &layout->outputs[i];
        bool is_own = problem->targets[i].event || output->condition == 0;
        uint32_t target = is_own ? i : (uint32_t)layout->output_count + output->condition - 1;
        output->failure_point = g_memdup2(adaptation_lesson(adaptation, target)->failure_point,
                                          problem->input_count * sizeof(double));
    }
}

static void finish_point(Plan *plan) {
    size_t point = plan->rounds->point;
    const Problem *problem = problem_of(plan);
    plan->proposals[point] = adaptation_take_proposal(current_of(plan));
    model_set_proposal(plan->models->pdata[point], &plan->proposals[point]);
    keep_failure_points(&plan->layouts[point], problem, current_of(plan));
    for (uint32_t i = 0; i < problem->target_count; i++) {
        if (adaptation_lesson(current_of(plan), i)->has_unmet_branch) {
            warn_of_unmet_branch(plan, problem->targets[i].name);
        }
    }
    plan->rounds->point++;
    begin_point(plan);
}

bool rounds_learn(Plan *plan, const Tally *results, GError **error) {
    g_autofree double *rows = g_new(double, plan->pilot_bank.length);
    for (uint32_t cell = 0; cell < plan->pilot_bank.length; cell++) {
        rows[cell] = tally_extreme(results, BANK_PILOT, cell);
    }
    if (!adaptation_learn(current_of(plan), rows, error)) {
        g_prefix_error(error, "\"%s\" could not adapt to the model, so there is no estimate: ",
                       method_name(plan->job->method));
        return false;
    }
    if (!adaptation_round(current_of(plan))) {
        finish_point(plan);
    }
    return true;
}

void rounds_set_pivots(Plan *plan, size_t point) {
    Layout *layout = &plan->layouts[point];
    for (uint32_t i = 0; i < layout->output_count; i++) {
        const Lesson *lesson = adaptation_lesson(plan->rounds->adaptations->pdata[point], i);
        int scale = lesson->reach > 0 ? ilogb(lesson->reach) : 0;
        layout->outputs[i].pivot = lesson->centre;
        layout->outputs[i].scale = CLAMP(scale, -LARGEST_SCALE, LARGEST_SCALE);
    }
}

void rounds_tilt_models(const Plan *plan, GPtrArray *models) {
    size_t adapted = plan->rounds ? plan->rounds->point : plan->point_count;
    for (size_t point = 0; point < adapted; point++) {
        model_set_proposal(models->pdata[point], &plan->proposals[point]);
    }
    if (rounds_are_due(plan)) {
        model_set_round(models->pdata[adapted], adaptation_round(current_of(plan)));
    }
}

void rounds_end(Plan *plan) {
    if (plan->rounds) {
        g_ptr_array_unref(plan->rounds->adaptations);
        g_clear_pointer(&plan->rounds, g_free);
    }
}
