#include "proto/job_keys.h"

#include <stdlib.h>
#include <string.h>

#include "base/suggest.h"
#include "proto/controls.h"
#include "proto/derived.h"
#include "proto/gum.h"
#include "proto/job_externs.h"

enum {
    MOST_REPLICATES = 1 << 16,
    MOST_GRID_SIZES = 50,
    LARGEST_MODEL_BYTES = 1 << 20,
    LONGEST_NAME = 200,
    MOST_ENTRIES = 10000, /* of `params`, and of `reference` */
    DRAWN_SEED_BITS = 53, /* so that JavaScript reads it exactly */
};

#define HIGHEST_CONFIDENCE 0.999999999

static const char *const samplers[] = {"xoshiro", "philox", "mt19937", "sobol", "grid", nullptr};
static const char *const arithmetics[] = {"mixed", "f64", "f32", "fixed", nullptr};
static const char *const methods[] = {"plain", "vegas", "rare", nullptr};
static const char *const invalid_policies[] = {"fail", "skip", nullptr};

static bool join_lines(const json_t *lines, const char *what, GString *source, GError **error) {
    for (size_t i = 0; i < json_array_size(lines); i++) {
        const json_t *line = json_array_get(lines, i);
        if (!json_is_string(line)) {
            g_autofree char *place = g_strdup_printf("line %zu of %s", i + 1, what);
            return value_refuse(line, place, "a string", error);
        }
        /* Lines read from a file bring their own ends. */
        const char *text = json_string_value(line);
        g_string_append(source, text);
        g_string_append(source, g_str_has_suffix(text, "\n") ? "" : "\n");
    }
    return true;
}

/* Word processors have line ends of their own, which would not end a comment. */
static char *with_plain_line_ends(const char *text) {
    static const char *const ends[] = {"\r\n", "\r", "\v", "\f", "\xc2\x85", "\u2028", "\u2029"};
    char *plain = g_strdup(text);
    for (size_t i = 0; i < G_N_ELEMENTS(ends); i++) {
        g_auto(GStrv) lines = g_strsplit(plain, ends[i], -1);
        g_free(plain);
        plain = g_strjoinv("\n", lines);
    }
    return g_strchomp(plain);
}

static bool read_model(Job *job, const json_t *value, const char *what, GError **error) {
    if (!json_is_string(value) && !json_is_array(value)) {
        return value_refuse(value, what, "a string or an array of lines", error);
    }
    g_autoptr(GString) source = g_string_new(json_string_value(value));
    if (!join_lines(value, what, source, error)) {
        return false;
    }
    if (source->len > LARGEST_MODEL_BYTES) {
        return error_set(error, ERROR_BAD_INPUT, "%s is larger than the limit of %d MiB", what,
                         LARGEST_MODEL_BYTES >> 20);
    }
    job->source = with_plain_line_ends(source->str);
    return true;
}

/* It is for editors. */
static bool read_schema(Job *, const json_t *value, const char *what, GError **error) {
    return json_is_string(value) || value_refuse(value, what, "a string", error);
}

static bool read_name(Job *job, const json_t *value, const char *what, GError **error) {
    const char *name = json_string_value(value);
    if (name ? g_utf8_strlen(name, -1) > LONGEST_NAME : !json_is_null(value)) {
        g_autofree char *wanted = g_strdup_printf("a string of up to %d characters", LONGEST_NAME);
        return value_refuse(value, what, wanted, error);
    }
    job->name = g_strdup(name);
    return true;
}

/* For params and references, which both start with their name. */
static int compare_names(const void *left, const void *right) {
    return strcmp(*(char *const *)left, *(char *const *)right);
}

static bool read_params(Job *job, const json_t *value, const char *what, GError **error) {
    if (!value_check_entries(value, what, MOST_ENTRIES, error)) {
        return false;
    }
    job->params = g_new0(Param, json_object_size(value) + 1);
    size_t room = MOST_PARAM_VALUES;
    const char *name = nullptr;
    json_t *entry = nullptr;
    json_object_foreach((json_t *)value, name, entry) {
        if (!param_read(&job->params[job->param_count++], name, entry, &room, error)) {
            return false;
        }
    }
    qsort(job->params, job->param_count, sizeof(Param), compare_names);
    return true;
}

static bool read_references(Job *job, const json_t *value, const char *what, GError **error) {
    if (!value_check_entries(value, what, MOST_ENTRIES, error)) {
        return false;
    }
    job->references = g_new0(Reference, json_object_size(value) + 1);
    const char *name = nullptr;
    json_t *entry = nullptr;
    json_object_foreach((json_t *)value, name, entry) {
        Reference *reference = &job->references[job->reference_count++];
        reference->output = g_strdup(name);
        if (!value_as_number(entry, &reference->value)) {
            g_autofree char *quoted = value_quote(name);
            g_autofree char *place = g_strconcat("the reference for ", quoted, nullptr);
            return value_refuse(entry, place, "a number", error);
        }
    }
    qsort(job->references, job->reference_count, sizeof(Reference), compare_names);
    return true;
}

static bool read_samples(Job *job, const json_t *value, const char *what, GError **error) {
    return value_read_whole(value, what, 1, MOST_SAMPLES, &job->samples, error);
}

static bool read_seed(Job *job, const json_t *value, const char *what, GError **error) {
    if (json_is_string(value) && g_ascii_strcasecmp(json_string_value(value), "random") == 0) {
        g_autoptr(GRand) source = g_rand_new();
        uint64_t high = g_rand_int(source);
        job->seed = (high << 32 | g_rand_int(source)) >> (64 - DRAWN_SEED_BITS);
        job->seed_drawn = true;
        return true;
    }
    return value_as_whole(value, &job->seed) ||
           value_refuse(value, what, "\"random\" or a whole number from 0 to 2^64 - 1", error);
}

static bool read_priority(Job *job, const json_t *value, const char *what, GError **error) {
    return value_read_count(value, what, HIGHEST_PRIORITY, &job->priority, error);
}

static bool read_loop_limit(Job *job, const json_t *value, const char *what, GError **error) {
    return value_read_count(value, what, LARGEST_LOOP_LIMIT, &job->loop_limit, error);
}

static bool read_confidence(Job *job, const json_t *value, const char *what, GError **error) {
    bool sound = value_as_number(value, &job->confidence) && job->confidence > 0 &&
                 job->confidence <= HIGHEST_CONFIDENCE;
    const char *wanted = "a level such as 0.95, above 0 and up to " G_STRINGIFY(HIGHEST_CONFIDENCE);
    return sound || value_refuse(value, what, wanted, error);
}

static bool read_sampler(Job *job, const json_t *value, const char *what, GError **error) {
    int choice = 0;
    bool read = value_read_choice(value, what, samplers, &choice, error);
    job->sampler = (Sampler)choice;
    return read;
}

static bool read_arithmetic(Job *job, const json_t *value, const char *what, GError **error) {
    int choice = 0;
    bool read = value_read_choice(value, what, arithmetics, &choice, error);
    job->arithmetic = (Arithmetic)choice;
    return read;
}

static bool read_replicates(Job *job, const json_t *value, const char *what, GError **error) {
    return value_read_count(value, what, MOST_REPLICATES, &job->replicates, error);
}

static bool read_fraction_bits(Job *job, const json_t *value, const char *what, GError **error) {
    return value_read_count(value, what, MOST_FRACTION_BITS, &job->fraction_bits, error);
}

static bool read_grid(Job *job, const json_t *value, const char *what, GError **error) {
    job->grid_count = json_array_size(value);
    if (job->grid_count == 0 || job->grid_count > MOST_GRID_SIZES) {
        return value_refuse(value, what, "a list of up to 50 sizes, such as [800, 600]", error);
    }
    job->grid = g_new(uint32_t, job->grid_count);
    for (size_t i = 0; i < job->grid_count; i++) {
        g_autofree char *place = g_strdup_printf("size %zu of %s", i + 1, what);
        if (!value_read_count(json_array_get(value, i), place, UINT32_MAX, &job->grid[i], error)) {
            return false;
        }
    }
    return true;
}

static bool read_method(Job *job, const json_t *value, const char *what, GError **error) {
    int choice = 0;
    bool read = value_read_choice(value, what, methods, &choice, error);
    job->method = (Method)choice;
    return read;
}

static bool read_on_invalid(Job *job, const json_t *value, const char *what, GError **error) {
    int choice = 0;
    bool read = value_read_choice(value, what, invalid_policies, &choice, error);
    job->skip_invalid = choice == 1;
    return read;
}

static bool read_sweep(Job *job, const json_t *value, const char *what, GError **error) {
    return sweep_read(&job->sweep, value, what, error);
}

static bool read_tolerance(Job *job, const json_t *value, const char *what, GError **error) {
    return tolerance_read(&job->tolerance, value, what, error);
}

static bool read_seconds(Job *job, const json_t *value, const char *what, GError **error) {
    return value_read_positive(value, what, &job->seconds, error);
}

static bool read_extern_seconds(Job *job, const json_t *value, const char *what, GError **error) {
    return value_read_positive(value, what, &job->extern_seconds, error);
}

static bool read_extern_versions(Job *job, const json_t *value, const char *what, GError **error) {
    return job_externs_read(&job->externs, value, what, error);
}

static bool read_quantiles(Job *job, const json_t *value, const char *what, GError **error) {
    return summaries_read_quantiles(&job->summaries, value, what, error);
}

static bool read_coverage(Job *job, const json_t *value, const char *what, GError **error) {
    return value_read_level(value, what, &job->summaries.coverage, error);
}

static bool read_histogram(Job *job, const json_t *value, const char *what, GError **error) {
    return summaries_read_histogram(&job->summaries, value, what, error);
}

static bool read_covariance(Job *job, const json_t *value, const char *what, GError **error) {
    return value_read_flag(value, what, &job->summaries.covariance, error);
}

static bool read_sensitivity(Job *job, const json_t *value, const char *what, GError **error) {
    return value_read_flag(value, what, &job->summaries.sensitivity, error);
}

static bool read_gum(Job *job, const json_t *value, const char *what, GError **error) {
    return gum_read(&job->summaries.gum_digits, value, what, error);
}

static bool read_antithetic(Job *job, const json_t *value, const char *what, GError **error) {
    return value_read_flag(value, what, &job->antithetic, error);
}

static bool read_controls(Job *job [[maybe_unused]], const json_t *value, const char *what,
                          GError **error) {
    return controls_check(value, what, error);
}

static bool read_derived(Job *job [[maybe_unused]], const json_t *value, const char *what,
                         GError **error) {
    return derived_check(value, what, error);
}

static bool read_image(Job *job, const json_t *value, const char *what, GError **error) {
    return summaries_read_image(&job->summaries, value, what, error);
}

typedef struct {
    const char *name;
    bool (*read)(Job *job, const json_t *value, const char *what, GError **error);
    unsigned traits;
} Key;

enum {
    FIXES_TALLIES = 1, /* another value may give other tallies */
    AS_WRITTEN = 2,    /* it has no default, and job_to_json gives it back unchanged */
};

static const Key keys[] = {
    {"model", read_model, FIXES_TALLIES},
    {"params", read_params, FIXES_TALLIES},
    {"seed", read_seed, FIXES_TALLIES},
    {"sampler", read_sampler, FIXES_TALLIES},
    {"arithmetic", read_arithmetic, FIXES_TALLIES},
    {"method", read_method, FIXES_TALLIES},
    {"loop_limit", read_loop_limit, FIXES_TALLIES},
    {"on_invalid", read_on_invalid, FIXES_TALLIES},
    {"name", read_name, 0},
    {"$schema", read_schema, 0},
    {"priority", read_priority, 0},
    {"samples", read_samples, 0},
    {"confidence", read_confidence, 0},
    {"reference", read_references, 0},
    {"tolerance", read_tolerance, AS_WRITTEN},
    {"seconds", read_seconds, AS_WRITTEN},
    {"sweep", read_sweep, FIXES_TALLIES | AS_WRITTEN},
    {"quantiles", read_quantiles, FIXES_TALLIES | AS_WRITTEN},
    {"coverage", read_coverage, FIXES_TALLIES | AS_WRITTEN},
    {"histogram", read_histogram, FIXES_TALLIES | AS_WRITTEN},
    {"covariance", read_covariance, FIXES_TALLIES | AS_WRITTEN},
    {"sensitivity", read_sensitivity, FIXES_TALLIES | AS_WRITTEN},
    {"gum", read_gum, FIXES_TALLIES | AS_WRITTEN},
    {"image", read_image, FIXES_TALLIES | AS_WRITTEN},
    {"fraction_bits", read_fraction_bits, FIXES_TALLIES | AS_WRITTEN},
    {"grid", read_grid, FIXES_TALLIES | AS_WRITTEN},
    {"replicates", read_replicates, FIXES_TALLIES | AS_WRITTEN},
    {"extern_seconds", read_extern_seconds, FIXES_TALLIES | AS_WRITTEN},
    {"extern_versions", read_extern_versions, FIXES_TALLIES},
    {"antithetic", read_antithetic, FIXES_TALLIES | AS_WRITTEN},
    {"controls", read_controls, FIXES_TALLIES | AS_WRITTEN},
    {"derived", read_derived, FIXES_TALLIES | AS_WRITTEN},
};

static bool read_known(Job *job, const Key *key, const json_t *value, const char *what,
                       GError **error) {
    if (!key->read(job, value, what, error)) {
        return false;
    }
    if (key->traits & AS_WRITTEN) {
        json_object_set_new(job->as_written, key->name, json_deep_copy(value));
    }
    return true;
}

bool job_read_key(Job *job, const char *name, const json_t *value, GError **error) {
    g_autofree char *what = value_quote(name);
    Suggestion suggestion = {.typed = name};
    for (size_t i = 0; i < G_N_ELEMENTS(keys); i++) {
        if (strcmp(name, keys[i].name) == 0) {
            return read_known(job, &keys[i], value, what, error);
        }
        suggestion_offer(&suggestion, keys[i].name);
    }
    g_autofree char *hint = value_hint(suggestion.nearest);
    return error_set(error, ERROR_BAD_INPUT, "unknown key %s%s", what, hint);
}

const char *job_sampler_name(const Job *job) {
    return samplers[job->sampler];
}

const char *job_arithmetic_name(const Job *job) {
    return arithmetics[job->arithmetic];
}

const Reference *job_reference(const Job *job, const char *output) {
    if (job->reference_count == 0) {
        return nullptr;
    }
    return bsearch(&output, job->references, job->reference_count, sizeof(Reference),
                   compare_names);
}

static json_t *params_to_json(const Job *job) {
    json_t *params = json_object();
    for (size_t i = 0; i < job->param_count; i++) {
        json_object_set_new(params, job->params[i].name, param_to_brief_json(&job->params[i]));
    }
    return params;
}

static json_t *references_to_json(const Job *job) {
    json_t *references = json_object();
    for (size_t i = 0; i < job->reference_count; i++) {
        const Reference *reference = &job->references[i];
        json_object_set_new(references, reference->output, json_real(reference->value));
    }
    return references;
}

static json_t *json_without_params(const Job *job) {
    json_t *object = json_object();
    json_object_set_new(object, "name", value_of_text(job->name));
    json_object_set_new(object, "model", json_string(job->source));
    json_object_set_new(object, "samples", value_of_whole(job->samples));
    json_object_set_new(object, "seed", value_of_whole(job->seed));
    json_object_set_new(object, "sampler", json_string(job_sampler_name(job)));
    json_object_set_new(object, "arithmetic", json_string(job_arithmetic_name(job)));
    json_object_set_new(object, "method", json_string(method_name(job->method)));
    json_object_set_new(object, "loop_limit", json_integer(job->loop_limit));
    json_object_set_new(object, "on_invalid", json_string(invalid_policies[job->skip_invalid]));
    json_object_set_new(object, "priority", json_integer(job->priority));
    json_object_set_new(object, "confidence", json_real(job->confidence));
    json_object_set_new(object, "reference", references_to_json(job));
    json_object_set_new(object, "extern_versions", job_externs_json(&job->externs)); /* if any */
    json_object_update_new(object, json_deep_copy(job->as_written));
    return object;
}

json_t *job_to_json(const Job *job) {
    json_t *object = json_without_params(job);
    json_object_set_new(object, "params", params_to_json(job));
    return object;
}

/* Through JSON, so that no key can be forgotten; but the params may be far too long for that. */
Job *job_copy(const Job *job) {
    g_autoptr(json_t) object = json_without_params(job);
    Job *copy = job_from_json(object, nullptr);
    copy->params = g_new0(Param, job->param_count + 1);
    for (; copy->param_count < job->param_count; copy->param_count++) {
        copy->params[copy->param_count] = param_copy(&job->params[copy->param_count]);
    }
    return copy;
}

char *job_text(const Job *job) {
    g_autoptr(json_t) object = json_without_params(job);
    GString *text = g_string_new(nullptr);
    value_append(text, object);
    g_string_truncate(text, text->len - strlen("}"));
    g_string_append(text, ",\"params\":{");
    for (size_t i = 0; i < job->param_count; i++) {
        g_string_append(text, i > 0 ? "," : "");
        param_append_member(text, &job->params[i]);
    }
    return g_string_free(g_string_append(text, "}}"), false);
}

const char *job_conflict(const Job *stored, const Job *job) {
    Job seeded = *job;
    seeded.seed = job->seed_drawn ? stored->seed : job->seed;
    g_autoptr(json_t) before = job_to_json(stored);
    g_autoptr(json_t) now = job_to_json(&seeded);
    for (size_t i = 0; i < G_N_ELEMENTS(keys); i++) {
        const char *name = keys[i].name;
        const json_t *old = json_object_get(before, name);
        const json_t *new = json_object_get(now, name);
        if ((keys[i].traits & FIXES_TALLIES) && old != new && !json_equal(old, new)) {
            return name;
        }
    }
    return job->sampler == SAMPLER_GRID && job->samples != stored->samples ? "samples" : nullptr;
}
