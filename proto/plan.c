/* The life of a plan: from its models, through its pilot, to its programs. */
#include "proto/plan.h"

#include "base/terms.h"
#include "model/capacity.h"
#include "proto/differences.h"
#include "proto/fitting.h"
#include "proto/gum.h"
#include "proto/plan_state.h"
#include "proto/rounds.h"

enum {
    /* Each segment keeps a tally, so beyond about this many cells there are fewer segments. */
    LIGHT_TALLY_CELLS = 1 << 14,
    CELLS_PER_NUMBER = 32,
    USUAL_DOUBLINGS = 12, /* of an output's bins that hold any sample */
};

static char **gather_warnings(const GPtrArray *models) {
    GPtrArray *warnings = g_ptr_array_new();
    for (guint i = 0; i < models->len; i++) {
        for (const char *const *warning = model_warnings(models->pdata[i]); *warning; warning++) {
            if (!g_ptr_array_find_with_equal_func(warnings, *warning, g_str_equal, nullptr)) {
                g_ptr_array_add(warnings, g_strdup(*warning));
            }
        }
    }
    g_ptr_array_add(warnings, nullptr);
    return (char **)g_ptr_array_free(warnings, FALSE);
}

static Plan *plan_of_models(const Job *job, GPtrArray *models) {
    Plan *plan = g_new0(Plan, 1);
    plan->job = job_copy(job);
    plan->models = models;
    plan->numerics = NUMERICS;
    plan->pilot_samples = model_pilot_samples(models->pdata[0]);
    plan->stream_length = model_stream_length(models->pdata[0]);
    plan->grid_points = model_grid_points(models->pdata[0]);
    plan->point_count = models->len;
    plan->layouts = g_new0(Layout, models->len);
    plan->pilot_bank.kind = CELL_MIN;
    return plan;
}

static bool begin_layouts(Plan *plan, Diagnostic *diagnostic) {
    size_t outputs = 0;
    for (size_t point = 0; point < plan->point_count; point++) {
        Layout *layout = &plan->layouts[point];
        g_autoptr(GError) error = nullptr;
        if (!fitting_begin(layout, plan->job, plan->models->pdata[point], &error)) {
            plan_refuse(diagnostic, error->message);
            return point > 0 && plan_blame_point(diagnostic, plan->job, point);
        }
        outputs += layout->output_count;
        if (outputs > MOST_OUTPUTS) {
            g_autofree char *message = g_strdup_printf(
                "the sweep's points have more than the limit of %d outputs in all", MOST_OUTPUTS);
            return plan_refuse(diagnostic, message);
        }
        layout->first_pilot = plan->pilot_bank.length;
        plan->pilot_bank.length += layout_slots(layout, false) * plan->pilot_samples;
    }
    return true;
}

static bool make_budgets(Plan *plan, Diagnostic *diagnostic) {
    if (plan->job->summaries.gum_digits == 0) {
        return true;
    }
    plan->budgets = json_array();
    for (size_t point = 0; point < plan->point_count; point++) {
        json_t *budgets = gum_budgets(plan->job, point, plan->models->pdata[point], diagnostic);
        if (!budgets) {
            return plan_blame_point(diagnostic, plan->job, point);
        }
        json_array_append_new(plan->budgets, budgets);
    }
    return true;
}

/* Errors that no unit of base/units.h can show: between points, and among weighted means. */
static void deal_replicates(Plan *plan) {
    const Layout *first = plan->layouts;
    bool blends = first->formula_count > 0 || json_object_get(plan->job->as_written, "controls");
    bool is_needed = plan->point_count > 1 || (is_weighted(first) && blends);
    size_t sums = 0;
    for (const Layout *layout = first; layout < first + plan->point_count; layout++) {
        sums += layout->output_count * (1 + terms_per_output(layout->factor_count));
    }
    for (size_t i = 0; is_needed && first->design == DESIGN_RANDOM && i < plan->point_count; i++) {
        plan->layouts[i].replicates = differences_replicates(sums);
    }
}

static Plan *compile(const Job *job, bool piloted, Diagnostic *diagnostic) {
    GPtrArray *models = plan_compile_models(job, diagnostic);
    if (!models) {
        return nullptr;
    }
    g_autoptr(Plan) plan = plan_of_models(job, models);
    if (!make_budgets(plan, diagnostic) || !begin_layouts(plan, diagnostic)) {
        return nullptr;
    }
    deal_replicates(plan);
    plan->warnings = gather_warnings(models);
    if (piloted && job->method != METHOD_PLAIN) {
        rounds_begin(plan);
        return rounds_build(plan, diagnostic) ? g_steal_pointer(&plan) : nullptr;
    }
    bool built = piloted && plan->pilot_samples > 0
                     ? plan_build_stage(plan, STAGE_PILOT, diagnostic)
                     : plan_take_pilot(plan, nullptr, diagnostic);
    return built ? g_steal_pointer(&plan) : nullptr;
}

Plan *plan_compile(const Job *job, Diagnostic *diagnostic) {
    return compile(job, true, diagnostic);
}

Plan *plan_compile_unpiloted(const Job *job, Diagnostic *diagnostic) {
    return compile(job, false, diagnostic);
}

bool plan_place_points(Plan *plan) {
    bool fit = true;
    for (size_t point = 0; fit && point < plan->point_count; point++) {
        fit = layout_place(&plan->layouts[point], plan->banks, MOST_CELLS);
    }
    return fit;
}

static bool has_late_stage(const Plan *plan) {
    bool late = false;
    for (size_t point = 0; point < plan->point_count; point++) {
        late |= model_has_late_stage(plan->models->pdata[point]);
    }
    return late;
}

static void drop_sources(Plan *plan) {
    rounds_end(plan);
    g_clear_pointer(&plan->models, g_ptr_array_unref);
    g_clear_pointer(&plan->job, job_free);
    g_clear_pointer(&plan->programs[STAGE_PILOT], g_bytes_unref);
}

static bool make_ready(Plan *plan, const Tally *pilot, Diagnostic *diagnostic) {
    for (size_t point = 0; point < plan->point_count; point++) {
        fitting_finish(&plan->layouts[point], plan->job, pilot, pilot ? plan->pilot_samples : 0);
        if (plan->rounds) {
            rounds_set_pivots(plan, point);
        }
    }
    if (!plan_place_points(plan)) {
        return plan_refuse(diagnostic,
                           "the job has too many bins or sums; ask about fewer outputs");
    }
    if (!plan_build_stage(plan, STAGE_MAIN, diagnostic)) {
        return false;
    }
    if (has_late_stage(plan) && !plan_build_stage(plan, STAGE_LATE, diagnostic)) {
        return false;
    }
    drop_sources(plan);
    return true;
}

/* The rounds give the pivots, so only bins need the usual pilot after them. */
static bool take_round(Plan *plan, const Tally *results, Diagnostic *diagnostic) {
    g_autoptr(GError) error = nullptr;
    if (!rounds_learn(plan, results, &error)) {
        plan_refuse(diagnostic, error->message);
        return plan_blame_point(diagnostic, plan->job, rounds_point(plan));
    }
    if (rounds_are_due(plan)) {
        return rounds_build(plan, diagnostic);
    }
    return summaries_need_bins(&plan->job->summaries)
               ? plan_build_stage(plan, STAGE_PILOT, diagnostic)
               : make_ready(plan, nullptr, diagnostic);
}

bool plan_take_pilot(Plan *plan, const Tally *pilot, Diagnostic *diagnostic) {
    return rounds_are_due(plan) ? take_round(plan, pilot, diagnostic)
                                : make_ready(plan, pilot, diagnostic);
}

void plan_free(Plan *plan) {
    if (!plan) {
        return;
    }
    drop_sources(plan);
    for (size_t point = 0; point < plan->point_count; point++) {
        layout_clear(&plan->layouts[point]);
        if (plan->proposals) {
            proposal_clear(&plan->proposals[point]);
        }
    }
    for (size_t stage = 0; stage < STAGE_COUNT; stage++) {
        g_bytes_unref(plan->programs[stage]);
    }
    g_strfreev(plan->warnings);
    json_decref(plan->budgets);
    g_free(plan->proposals);
    g_free(plan->layouts);
    g_free(plan);
}

bool plan_is_ready(const Plan *plan) {
    return !plan->models;
}

uint32_t plan_pilot_samples(const Plan *plan) {
    return plan->pilot_samples;
}

double plan_pilot_cost(const Plan *plan) {
    double cost = 0;
    for (guint i = 0; plan->models && i < plan->models->len; i++) {
        if (!rounds_are_due(plan) || i == rounds_point(plan)) {
            cost += model_sample_cost(plan->models->pdata[i]) * plan->pilot_samples;
        }
    }
    return cost;
}

uint64_t plan_budget(const Plan *plan, const Job *job) {
    return plan && plan->grid_points ? plan->grid_points : job->samples;
}

bool plan_is_tied_to_budget(const Plan *plan, const Job *job, uint64_t samples) {
    return job->sampler == SAMPLER_SOBOL && samples != job->samples &&
           MIN(samples, job->samples) / job->replicates <= plan->stream_length;
}

uint32_t plan_stream_length(const Plan *plan) {
    return plan->stream_length;
}

static uint64_t usual_cells(const Plan *plan) {
    const Bank *banks = plan->banks;
    uint64_t cells = (uint64_t)banks[BANK_MOVED].length * CELLS_PER_NUMBER +
                     banks[BANK_CHOSEN].length + banks[BANK_PRODUCTS].length +
                     banks[BANK_PAIRINGS].length + banks[BANK_SUM].length +
                     banks[BANK_PIXELS].length + banks[BANK_WEIGHTS].length;
    for (size_t point = 0; point < plan->point_count; point++) {
        for (size_t i = 0; i < plan->layouts[point].output_count; i++) {
            const Binning *binning = plan->layouts[point].outputs[i].binning;
            cells += binning ? USUAL_DOUBLINGS << binning->precision : 0;
        }
    }
    return cells;
}

Checkpoints plan_checkpoints(const Plan *plan) {
    if (plan->layouts[0].design == DESIGN_REPLICATED) {
        return (Checkpoints){.unit = plan->layouts[0].replicates, .binding = true};
    }
    Checkpoints checkpoints = USUAL_CHECKPOINTS;
    uint64_t cells = usual_cells(plan);
    for (; cells > LIGHT_TALLY_CELLS && checkpoints.step_bits > 0; cells /= 2) {
        checkpoints.step_bits--;
    }
    return checkpoints;
}

GBytes *plan_program(const Plan *plan, Stage stage) {
    return plan->programs[stage];
}

Program *plan_decoded_program(const Plan *plan, Stage stage) {
    GBytes *code = plan->programs[stage];
    return program_decode(g_bytes_get_data(code, nullptr), g_bytes_get_size(code), nullptr);
}

Tally *plan_new_tally(const Plan *plan, Stage stage) {
    return stage == STAGE_PILOT ? tally_new(&plan->pilot_bank, 1)
                                : tally_new(plan->banks, BANK_COUNT);
}

size_t plan_points(const Plan *plan) {
    return plan->point_count;
}

const Layout *plan_layout(const Plan *plan, size_t point) {
    return &plan->layouts[point];
}

const json_t *plan_gum_budgets(const Plan *plan, size_t point) {
    return json_array_get(plan->budgets, point);
}

const char *const *plan_warnings(const Plan *plan) {
    return (const char *const *)plan->warnings;
}

uint32_t plan_numerics(const Plan *plan) {
    return plan->numerics;
}
