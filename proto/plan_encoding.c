/* Ready plans as the store keeps them. Where cells lie is worked out again on reading, and must
   agree with the programs' banks.

   Format 2 is format 1 followed by a list of named sections, for what only some plans have. So a
   new feature adds a row to `sections`, and needs no new format. */
#include <string.h>

#include "base/bytes.h"
#include "model/capacity.h"
#include "model/evaluator.h"
#include "proto/pairings.h"
#include "proto/plan_state.h"
#include "proto/value.h"

enum { PLAN_FORMAT = 2, FIRST_FORMAT_WITH_SECTIONS = 2, SCALE_BIAS = 1022 };

typedef struct {
    const char *tag;
    /* Writes nothing if the plan has no need of the section, which is then left out. */
    void (*put)(GByteArray *out, const Plan *plan);
    /* Runs when the layouts have been read, and before their cells are placed. */
    void (*get)(Reader *in, Plan *plan);
} Section;

static uint32_t get_within(Reader *in, uint32_t least, uint32_t most) {
    uint32_t number = (uint32_t)get_number(in, most);
    in->failed |= number < least;
    return MAX(number, least);
}

static void put_doubles(GByteArray *out, const double *values, uint32_t count) {
    put_number(out, count);
    for (uint32_t i = 0; i < count; i++) {
        put_double(out, values[i]);
    }
}

static void get_doubles(Reader *in, double *values, uint32_t count) {
    for (uint32_t i = 0; i < count; i++) {
        values[i] = get_double(in);
    }
}

static void put_texts(GByteArray *out, char **texts) {
    put_number(out, g_strv_length(texts));
    for (; *texts; texts++) {
        put_text(out, *texts);
    }
}

static char **get_texts(Reader *in) {
    size_t count = get_count(in);
    char **texts = g_new0(char *, count + 1);
    for (size_t i = 0; i < count; i++) {
        texts[i] = get_text(in);
    }
    return texts;
}

static void put_factors(GByteArray *out, const Plan *plan) {
    for (size_t point = 0; point < plan->point_count && plan->layouts[0].factor_count > 0;
         point++) {
        put_texts(out, plan->layouts[point].factors);
    }
}

static void get_factors(Reader *in, Plan *plan) {
    for (Layout *layout = plan->layouts; layout < plan->layouts + plan->point_count; layout++) {
        layout->factors = get_texts(in);
        layout->factor_count = g_strv_length(layout->factors);
    }
}

static void put_conditions(GByteArray *out, const Plan *plan) {
    bool any = plan->banks[BANK_GIVEN].length > 0;
    for (size_t point = 0; any && point < plan->point_count; point++) {
        const Layout *layout = &plan->layouts[point];
        for (size_t i = 0; i < layout->output_count; i++) {
            put_number(out, layout->outputs[i].condition);
        }
    }
}

static void get_conditions(Reader *in, Plan *plan) {
    for (size_t point = 0; point < plan->point_count; point++) {
        Layout *layout = &plan->layouts[point];
        for (size_t i = 0; i < layout->output_count; i++) {
            layout->outputs[i].condition = (uint32_t)get_number(in, layout->output_count);
        }
    }
}

/* A list that may be missing has no numbers. */
static void put_list(GByteArray *out, const double *values, uint32_t count) {
    put_doubles(out, values, values ? count : 0);
}

static double *get_list(Reader *in, size_t count, bool is_needed) {
    size_t found = get_count(in);
    in->failed |= found != count && (found > 0 || is_needed);
    double *values = g_new(double, found);
    get_doubles(in, values, (uint32_t)found);
    return values;
}

static void put_proposal(GByteArray *out, const Proposal *proposal) {
    uint32_t components = proposal->component_count;
    put_number(out, proposal->dimensions);
    put_number(out, components);
    put_list(out, proposal->shares, components);
    put_list(out, proposal->log_heights, components);
    put_list(out, proposal->means, components * proposal->dimensions);
    put_list(out, proposal->sds, components * proposal->dimensions);
    put_list(out, proposal->edges, (MAP_BINS + 1) * proposal->dimensions);
}

static void get_proposal(Reader *in, Proposal *proposal, Method method) {
    size_t dimensions = proposal->dimensions = get_within(in, 1, MOST_COORDINATES);
    size_t components = proposal->component_count = get_within(in, method == METHOD_RARE, 1 << 16);
    proposal->shares = get_list(in, components, true);
    proposal->log_heights = get_list(in, components, true);
    proposal->means = get_list(in, components * dimensions, true);
    proposal->sds = get_list(in, components * dimensions, true);
    proposal->edges = get_list(in, (MAP_BINS + 1) * dimensions, method == METHOD_VEGAS);
}

/* The programs hold the proposals too, but a replay needs them as numbers. */
static void put_weightings(GByteArray *out, const Plan *plan) {
    for (size_t point = 0; plan->proposals && point < plan->point_count; point++) {
        const Layout *layout = &plan->layouts[point];
        const Weighting *weighting = &layout->weighting;
        put_number(out, weighting->method);
        put_number(out, weighting->in_strata);
        put_number(out, weighting->rounds);
        put_number(out, weighting->trials);
        put_texts(out, weighting->inputs);
        for (size_t i = 0; i < layout->output_count; i++) {
            put_list(out, layout->outputs[i].failure_point, g_strv_length(weighting->inputs));
        }
        put_proposal(out, &plan->proposals[point]);
    }
}

static void get_weightings(Reader *in, Plan *plan) {
    plan->proposals = g_new0(Proposal, plan->point_count);
    for (size_t point = 0; point < plan->point_count; point++) {
        Layout *layout = &plan->layouts[point];
        Weighting *weighting = &layout->weighting;
        weighting->method = (Method)get_within(in, METHOD_VEGAS, METHOD_RARE);
        weighting->in_strata = get_number(in, 1);
        weighting->rounds = get_within(in, 0, UINT32_MAX);
        weighting->trials = get_number(in, MOST_SAMPLES);
        weighting->inputs = get_texts(in);
        for (size_t i = 0; i < layout->output_count; i++) {
            layout->outputs[i].failure_point =
                get_list(in, g_strv_length(weighting->inputs), false);
        }
        get_proposal(in, &plan->proposals[point], weighting->method);
    }
}

static void put_budgets(GByteArray *out, const Plan *plan) {
    g_autofree char *text = json_dumps(plan->budgets, JSON_COMPACT);
    if (text) {
        put_text(out, text);
    }
}

static void get_budgets(Reader *in, Plan *plan) {
    g_autofree char *text = get_text(in);
    plan->budgets = json_loads(text, 0, nullptr);
    in->failed |= json_array_size(plan->budgets) != plan->point_count;
}

static void put_formula(GByteArray *out, const Formula *formula) {
    put_blob(out, formula->code, formula->code_size);
    put_number(out, formula->value_count);
    for (uint32_t i = 0; i < formula->value_count; i++) {
        put_text(out, formula->values[i].name);
    }
}

static void get_formula(Reader *in, const Layout *layout, Formula *formula) {
    const uint8_t *code = get_blob(in, &formula->code_size);
    formula->code = g_memdup2(code, formula->code_size);
    formula->value_count = get_count(in);
    formula->values = g_new0(Output, formula->value_count);
    for (uint32_t i = 0; i < formula->value_count; i++) {
        formula->values[i].name = get_text(in);
    }
    g_autoptr(Evaluator) evaluator = evaluator_new(layout, formula);
    in->failed |= !evaluator;
}

static void put_controls(GByteArray *out, const Output *output) {
    put_number(out, output->control_count);
    for (uint32_t i = 0; i < output->control_count; i++) {
        put_number(out, output->controls[i].output);
        put_double(out, output->controls[i].mean);
    }
}

static void get_controls(Reader *in, const Layout *layout, Output *output) {
    output->control_count = (uint32_t)get_number(in, MOST_CONTROLS);
    output->controls = g_new(Control, output->control_count);
    for (uint32_t i = 0; i < output->control_count; i++) {
        output->controls[i].output = (uint32_t)get_number(in, layout->output_count - 1);
        output->controls[i].mean = get_double(in);
    }
}

static bool has_blends(const Layout *layout) {
    bool found = layout->antithetic || layout->formula_count > 0;
    for (size_t i = 0; i < layout->output_count; i++) {
        found |= layout->outputs[i].control_count > 0;
    }
    return found;
}

static void put_blends(GByteArray *out, const Plan *plan) {
    for (size_t point = 0; point < plan->point_count && has_blends(plan->layouts); point++) {
        const Layout *layout = &plan->layouts[point];
        put_number(out, layout->antithetic);
        for (size_t i = 0; i < layout->output_count; i++) {
            put_controls(out, &layout->outputs[i]);
        }
        put_number(out, layout->formula_count);
        for (uint32_t i = 0; i < layout->formula_count; i++) {
            put_formula(out, &layout->formulas[i]);
        }
    }
}

static void get_blends(Reader *in, Plan *plan) {
    for (Layout *layout = plan->layouts; layout < plan->layouts + plan->point_count; layout++) {
        layout->antithetic = get_number(in, 1);
        for (size_t i = 0; i < layout->output_count; i++) {
            get_controls(in, layout, &layout->outputs[i]);
        }
        layout->formula_count = get_count(in);
        layout->formulas = g_new0(Formula, layout->formula_count);
        for (uint32_t i = 0; i < layout->formula_count; i++) {
            get_formula(in, layout, &layout->formulas[i]);
        }
    }
}

/* Once released, a tag keeps its meaning and its encoding. */
static const Section sections[] = {
    {"factors", put_factors, get_factors},       {"given", put_conditions, get_conditions},
    {"weights", put_weightings, get_weightings}, {"gum", put_budgets, get_budgets},
    {"blends", put_blends, get_blends},          {nullptr, nullptr, nullptr},
};

static void put_binning(GByteArray *out, const Binning *binning) {
    put_number(out, binning->precision);
    put_number(out, binning->lumpy);
    put_number(out, binning->whole);
    put_doubles(out, binning->atoms, binning->atom_count);
    put_number(out, binning->zone_count);
    for (const Zone *zone = binning->zones; zone < binning->zones + binning->zone_count; zone++) {
        put_double(out, zone->start);
        put_double(out, zone->origin);
        put_double(out, zone->grain);
        put_number(out, zone->below);
        put_number(out, zone->above);
    }
}

static Binning *get_binning(Reader *in) {
    Binning *binning = g_new0(Binning, 1);
    binning->precision = get_within(in, 0, MOST_PRECISION);
    binning->lumpy = get_number(in, 1);
    binning->whole = get_number(in, 1);
    binning->atom_count = get_within(in, 0, MOST_ATOMS);
    get_doubles(in, binning->atoms, binning->atom_count);
    binning->zone_count = get_within(in, 1, MOST_ZONES);
    for (Zone *zone = binning->zones; zone < binning->zones + binning->zone_count; zone++) {
        zone->start = get_double(in);
        zone->origin = get_double(in);
        zone->grain = get_double(in);
        zone->below = get_within(in, 1, MOST_CELLS);
        zone->above = get_within(in, 1, MOST_CELLS);
    }
    return binning;
}

static void put_output(GByteArray *out, const Output *output) {
    put_text(out, output->name);
    put_number(out, output->yes_no);
    put_number(out, output->random);
    put_double(out, output->yes_value);
    put_double(out, output->least);
    put_double(out, output->greatest);
    put_double(out, output->pivot);
    put_number(out, (uint64_t)output->scale + SCALE_BIAS);
    put_doubles(out, output->edges, output->edge_count);
    put_number(out, output->binning != nullptr);
    if (output->binning) {
        put_binning(out, output->binning);
    }
}

static void get_output(Reader *in, Output *output) {
    output->name = get_text(in);
    output->yes_no = get_number(in, 1);
    output->random = get_number(in, 1);
    output->yes_value = get_double(in);
    output->least = get_double(in);
    output->greatest = get_double(in);
    output->pivot = get_double(in);
    output->scale = (int)get_within(in, 0, 2 * SCALE_BIAS) - SCALE_BIAS;
    output->edge_count = get_count(in);
    output->edges = g_new(double, output->edge_count);
    get_doubles(in, output->edges, output->edge_count);
    output->binning = get_number(in, 1) ? get_binning(in) : nullptr;
}

static void put_axis(GByteArray *out, const Axis *axis) {
    put_text(out, axis->input ? axis->input : "");
    put_double(out, axis->low);
    put_double(out, axis->high);
    put_number(out, axis->pixels);
}

static void get_axis(Reader *in, Axis *axis) {
    axis->input = get_text(in);
    axis->low = get_double(in);
    axis->high = get_double(in);
    axis->pixels = get_within(in, 0, MOST_CELLS);
}

static void put_layout(GByteArray *out, const Layout *layout) {
    put_number(out, layout->output_count);
    for (size_t i = 0; i < layout->output_count; i++) {
        put_output(out, &layout->outputs[i]);
    }
    put_number(out, layout->design);
    put_number(out, layout->replicates);
    put_double(out, layout->draw_bias);
    put_number(out, layout->has_products);
    put_number(out, layout->image.output);
    put_axis(out, &layout->image.x);
    put_axis(out, &layout->image.y);
    put_double(out, layout->image.unit);
}

static void get_layout(Reader *in, Layout *layout) {
    uint32_t slots[2] = {};
    layout->output_count = get_count(in);
    layout->outputs = g_new0(Output, layout->output_count);
    for (size_t i = 0; i < layout->output_count; i++) {
        Output *output = &layout->outputs[i];
        get_output(in, output);
        output->slot = slots[output->yes_no]++;
    }
    layout->design = (Design)get_number(in, DESIGN_GRID);
    layout->replicates = get_within(in, 1, MOST_CELLS);
    layout->draw_bias = get_double(in);
    layout->has_products = get_number(in, 1);
    layout->image.output = get_within(in, 0, MOST_OUTPUTS);
    in->failed |= layout->image.output >= layout->output_count;
    get_axis(in, &layout->image.x);
    get_axis(in, &layout->image.y);
    layout->image.unit = get_double(in);
}

/* A stage that the plan does not have is an empty blob. */
static void put_stage(GByteArray *out, GBytes *program) {
    size_t size = 0;
    const void *data = program ? g_bytes_get_data(program, &size) : "";
    put_blob(out, data, size);
}

static GBytes *get_stage(Reader *in) {
    size_t size = 0;
    const uint8_t *data = get_blob(in, &size);
    return size > 0 ? g_bytes_new(data, size) : nullptr;
}

/* A program from before a bank was added lacks it, and so must leave it empty. */
static bool has_banks_of(const Program *program, const Plan *plan) {
    bool same = program->bank_count <= BANK_COUNT;
    for (uint32_t i = 0; i < BANK_COUNT; i++) {
        Bank own = i < program->bank_count ? program->banks[i] : (Bank){plan->banks[i].kind, 0};
        same &= own.kind == plan->banks[i].kind && own.length == plan->banks[i].length;
    }
    return same;
}

static bool adopt_stage(Plan *plan, Stage stage) {
    size_t size = 0;
    const void *data = g_bytes_get_data(plan->programs[stage], &size);
    g_autoptr(Program) program = program_decode(data, size, nullptr);
    if (!program || !has_banks_of(program, plan)) {
        return false;
    }
    plan->stream_length = program->stream_length;
    return true;
}

/* An empty tag ends the list. */
static void put_sections(GByteArray *out, const Plan *plan) {
    for (const Section *section = sections; section->tag; section++) {
        g_autoptr(GByteArray) body = g_byte_array_new();
        section->put(body, plan);
        if (body->len > 0) {
            put_text(out, section->tag);
            put_blob(out, body->data, body->len);
        }
    }
    put_text(out, "");
}

static const Section *section_tagged(const char *tag) {
    for (const Section *section = sections; section->tag; section++) {
        if (strcmp(section->tag, tag) == 0) {
            return section;
        }
    }
    return nullptr;
}

/* False only for a tag that this release does not know. Damage fails the reader. */
static bool get_sections(Reader *in, Plan *plan, GError **error) {
    uint64_t seen = 0;
    while (true) {
        g_autofree char *tag = get_text(in);
        size_t size = 0;
        const uint8_t *data = *tag ? get_blob(in, &size) : nullptr;
        if (!*tag || in->failed) {
            return true;
        }
        const Section *section = section_tagged(tag);
        if (!section) {
            g_autofree char *quoted = value_quote(tag);
            return error_set(error, ERROR_BAD_INPUT,
                             "it was compiled by a newer Ulam, and uses %s, which this one lacks",
                             quoted);
        }
        Reader body = reader_over(data, size);
        uint64_t bit = UINT64_C(1) << (section - sections);
        if (!(seen & bit)) {
            section->get(&body, plan);
        }
        in->failed |= (seen & bit) || !reader_finished(&body);
        seen |= bit;
    }
}

GBytes *plan_encode(const Plan *plan) {
    g_assert(plan_is_ready(plan));
    GByteArray *out = g_byte_array_new();
    put_number(out, PLAN_FORMAT);
    put_number(out, plan->numerics);
    put_number(out, plan->pilot_samples);
    put_number(out, plan->grid_points);
    put_number(out, plan->point_count);
    for (size_t point = 0; point < plan->point_count; point++) {
        put_layout(out, &plan->layouts[point]);
    }
    put_texts(out, plan->warnings);
    put_stage(out, plan->programs[STAGE_MAIN]);
    put_stage(out, plan->programs[STAGE_LATE]);
    put_sections(out, plan);
    return g_byte_array_free_to_bytes(out);
}

static void get_plan(Reader *in, Plan *plan) {
    plan->numerics = get_within(in, 0, UINT32_MAX);
    plan->pilot_samples = get_within(in, 0, UINT32_MAX);
    plan->grid_points = get_number(in, MOST_SAMPLES);
    plan->point_count = get_within(in, 1, MOST_POINTS);
    plan->layouts = g_new0(Layout, plan->point_count);
    for (size_t point = 0; point < plan->point_count; point++) {
        get_layout(in, &plan->layouts[point]);
    }
    plan->warnings = get_texts(in);
    plan->programs[STAGE_MAIN] = get_stage(in);
    plan->programs[STAGE_LATE] = get_stage(in);
}

static bool programs_fit_layouts(Plan *plan) {
    for (size_t point = 0; point < plan->point_count; point++) {
        pairings_choose(&plan->layouts[point]);
    }
    return plan_place_points(plan) && plan->programs[STAGE_MAIN] && adopt_stage(plan, STAGE_MAIN) &&
           (!plan->programs[STAGE_LATE] || adopt_stage(plan, STAGE_LATE));
}

Plan *plan_decode(const void *data, size_t size, GError **error) {
    Reader in = reader_over(data, size);
    g_autoptr(Plan) plan = g_new0(Plan, 1);
    uint32_t format = get_within(&in, 1, PLAN_FORMAT);
    get_plan(&in, plan);
    if (format >= FIRST_FORMAT_WITH_SECTIONS && !get_sections(&in, plan, error)) {
        return nullptr;
    }
    if (!reader_finished(&in) || !programs_fit_layouts(plan)) {
        error_set(error, ERROR_BAD_INPUT, "the compiled job is damaged, or from a newer version");
        return nullptr;
    }
    return g_steal_pointer(&plan);
}
