#include <math.h>

#include "cli/bench.h"
#include "cli/child.h"
#include "cli/print.h"
#include "report/result_fields.h"
#include "worker/device.h"

/* Each budget is a whole grid for the built-in job. */
enum { SMALL_JOB = 10000, FIRST_BUDGET = 1 << 8, LAST_BUDGET = 1 << 24, BUDGET_GROWTH = 16 };

typedef struct {
    double samples_per_second;
    double startup_seconds;
} Speed;

static double to_digits(double value, int digits) {
    char text[G_ASCII_DTOSTR_BUF_SIZE];
    g_snprintf(text, sizeof text, "%.*g", digits, value);
    return g_ascii_strtod(text, nullptr);
}

static const char *sampler_name(Sampler sampler) {
    return job_sampler_name(&(Job){.sampler = sampler});
}

/* The job with no stop, and with the settings of another sampler dropped. */
static json_t *endless_job(const Job *job, Sampler sampler) {
    json_t *written = job_to_json(job);
    json_object_del(written, "samples");
    json_object_del(written, "seconds");
    json_object_del(written, "tolerance");
    json_object_del(written, "grid");
    if (sampler != job->sampler) {
        json_object_del(written, "replicates");
        json_object_set_new(written, "sampler", json_string(sampler_name(sampler)));
    }
    if (sampler != job->sampler && job->arithmetic == ARITHMETIC_MIXED) {
        json_object_del(written, "arithmetic");
    }
    return written;
}

/* Gives the result. `command` is quoted as for a shell, though none runs. */
static json_t *timed_run(const char *command, const json_t *job, double *seconds, GError **error) {
    g_auto(GStrv) words = nullptr;
    if (!g_shell_parse_argv(command, nullptr, &words, error)) {
        return nullptr;
    }
    g_autofree char *text = json_dumps(job, JSON_COMPACT);
    g_autoptr(GTimer) timer = g_timer_new();
    g_autofree char *printed = child_run(words, text, error);
    *seconds = g_timer_elapsed(timer, nullptr);
    json_t *result = printed ? json_loads(printed, 0, nullptr) : nullptr;
    if (printed && !result) {
        error_set(error, ERROR_FAILED, "%s printed no result", words[0]);
    }
    return result;
}

static char *run_command_of(const char *program, const char *device, unsigned threads) {
    g_autofree char *quoted_program = g_shell_quote(program);
    g_autofree char *quoted_device = g_shell_quote(device);
    return g_strdup_printf("%s run - --json --device %s --threads %u", quoted_program,
                           quoted_device, threads);
}

/* The speed is that of what a long run does beyond a small one. */
static bool measure_speed(const Bench *bench, const char *command, Speed *speed, GError **error) {
    Sampler own = bench->job->sampler;
    g_autoptr(json_t) job = endless_job(bench->job, own == SAMPLER_GRID ? SAMPLER_XOSHIRO : own);
    json_object_set_new(job, "samples", json_integer(SMALL_JOB));
    json_object_set_new(job, "seconds", json_real(bench->seconds));
    g_autoptr(json_t) small = timed_run(command, job, &speed->startup_seconds, error);
    if (!small) {
        return false;
    }
    json_object_del(job, "samples");
    json_object_set_new(job, "seconds", json_real(number_at(small, "seconds") + bench->seconds));
    double seconds = 0;
    g_autoptr(json_t) large = timed_run(command, job, &seconds, error);
    if (!large) {
        return false;
    }
    speed->samples_per_second = (number_at(large, "samples") - number_at(small, "samples")) /
                                (number_at(large, "seconds") - number_at(small, "seconds"));
    return (speed->samples_per_second > 0 && isfinite(speed->samples_per_second)) ||
           error_set(error, ERROR_FAILED, "too little was done in time; raise --seconds");
}

static json_t *speed_row(const Bench *bench, const char *what, const char *command) {
    g_autoptr(GError) error = nullptr;
    Speed speed = {};
    if (!measure_speed(bench, command, &speed, &error)) {
        print_notice("%s is left out: %s", what, error->message);
        return nullptr;
    }
    return json_pack("{sf sf}", "samples_per_second", to_digits(speed.samples_per_second, 4),
                     "startup_seconds", to_digits(speed.startup_seconds, 2));
}

/* It is an error for a device to be absent only if it was asked for. */
static void add_device(const Bench *bench, const char *name, json_t *rows, GError **error) {
    Device *device = device_open(name, bench->threads, bench->device ? error : nullptr);
    if (!device) {
        return;
    }
    g_autofree char *description = g_strdup(device->description);
    device_close(device);
    g_autofree char *command = run_command_of(bench->program, name, bench->threads);
    json_t *row = speed_row(bench, name, command);
    if (row) {
        json_object_set_new(row, "device", value_of_text(name));
        json_object_set_new(row, "description", value_of_text(description));
        json_array_append_new(rows, row);
    }
}

json_t *bench_devices(const Bench *bench, GError **error) {
    json_t *rows = json_array();
    g_auto(GStrv) names =
        bench->device ? g_strdupv((char *[]){(char *)bench->device, nullptr}) : device_candidates();
    for (char **name = names; *name; name++) {
        add_device(bench, *name, rows, error);
    }
    return rows;
}

static const char *host_device(const Bench *bench) {
    return bench->device ?: "cpu";
}

static char *on_threads(const Bench *bench, unsigned count) {
    return run_command_of(bench->program, host_device(bench), count);
}

static char *on_ranks(const Bench *bench, unsigned count) {
    g_autofree char *folder = g_path_get_dirname(bench->program);
    g_autofree char *program = g_build_filename(folder, "ulam-mpi", nullptr);
    g_autofree char *rank = run_command_of(program, host_device(bench), 1);
    return g_strdup_printf("mpirun --use-hwthread-cpus -np %u %s", count, rank);
}

static char *on_cores(const Bench *bench, unsigned count) {
    g_autofree char *device = g_strdup_printf("mailbox:%u", count);
    return run_command_of(bench->program, device, 1);
}

/* At 1, 2, 4 and so on, and at the most. */
static void add_curve(const Bench *bench, const char *over,
                      char *command_for(const Bench *, unsigned), json_t *rows) {
    double single = NAN;
    for (unsigned doubled = 1; doubled < 2 * bench->threads; doubled *= 2) {
        unsigned count = MIN(doubled, bench->threads);
        g_autofree char *command = command_for(bench, count);
        g_autofree char *what = g_strdup_printf("the scaling over %s, from %u on,", over, count);
        json_t *row = speed_row(bench, what, command);
        if (!row) {
            return;
        }
        double rate = number_at(row, "samples_per_second");
        single = count == 1 ? rate : single;
        json_object_update_new(row, json_pack("{ss si sf sf}", "over", over, "count", count,
                                              "speedup", to_digits(rate / single, 3), "efficiency",
                                              to_digits(rate / single / count, 3)));
        json_array_append_new(rows, row);
    }
}

static bool includes(const Bench *bench, const char *kind) {
    return !bench->device || g_str_has_prefix(bench->device, kind);
}

json_t *bench_scaling(const Bench *bench) {
    json_t *rows = json_array();
    if (includes(bench, "cpu") || includes(bench, "interpreter")) {
        add_curve(bench, "threads", on_threads, rows);
        add_curve(bench, "ranks", on_ranks, rows);
    }
    if (includes(bench, "mailbox")) {
        add_curve(bench, "mailbox cores", on_cores, rows);
    }
    return rows;
}

static void copy_size(json_t *row, const json_t *output, const char *key) {
    double size = fabs(number_at(output, key));
    json_object_set_new(row, key, isfinite(size) ? json_real(to_digits(size, 3)) : json_null());
}

static json_t *error_row(Sampler sampler, const json_t *result) {
    g_autoptr(GArray) findings = result_findings(result);
    const Finding *first = &g_array_index(findings, Finding, 0);
    json_t *row = json_pack("{ss ss sO}", "sampler", sampler_name(sampler), "output", first->name,
                            "samples", json_object_get(result, "samples"));
    copy_size(row, first->fields, "stderr");
    copy_size(row, first->fields, "true_error");
    return row;
}

/* It stops before a budget that might take much more than the time allowed. */
static void add_sampler(const Bench *bench, Sampler sampler, json_t *rows) {
    g_autoptr(json_t) job = endless_job(bench->job, sampler);
    g_autofree char *command = on_threads(bench, bench->threads);
    double quickest = INFINITY;
    for (json_int_t budget = FIRST_BUDGET; budget <= LAST_BUDGET; budget *= BUDGET_GROWTH) {
        json_object_set_new(job, "samples", json_integer(budget));
        g_autoptr(GError) error = nullptr;
        double seconds = 0;
        g_autoptr(json_t) result = timed_run(command, job, &seconds, &error);
        if (!result) {
            print_notice("`%s` is left out: %s", sampler_name(sampler), error->message);
            return;
        }
        json_array_append_new(rows, error_row(sampler, result));
        quickest = MIN(quickest, seconds);
        if (seconds - quickest > bench->seconds / 2) {
            return;
        }
    }
}

json_t *bench_errors(const Bench *bench) {
    json_t *rows = json_array();
    for (Sampler sampler = 0; sampler <= SAMPLER_GRID; sampler++) {
        add_sampler(bench, sampler, rows);
    }
    return rows;
}
