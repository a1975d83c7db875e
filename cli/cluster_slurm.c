/* `ulam cluster slurm`: submits workers to Slurm, at once or as they are needed. */
#include "cli/autoscale.h"
#include "cli/cluster.h"
#include "cli/log.h"
#include "cli/slurm.h"

enum { MOST_ALLOCATIONS = 10000 };

static bool read_count(const char *workers, const char *most, uint64_t *count, GError **error) {
    if (!workers == !most) {
        return error_set(error, ERROR_BAD_INPUT, "give either --workers N or --auto MAX");
    }
    return option_count(workers ? "--workers" : "--auto", workers ?: most, 1, MOST_ALLOCATIONS,
                        count, error);
}

/* Those that Slurm took are listed even if it refuses a later one. */
static bool submit_all(const AutoscaleSpec *spec, GError **error) {
    g_autoptr(json_t) rows = json_array();
    while (json_array_size(rows) < spec->most) {
        g_autofree char *id = slurm_submit(spec->opening, spec->sbatch_options, error);
        if (!id) {
            break;
        }
        json_array_append_new(rows, json_pack("{so}", "allocation", value_of_text(id)));
    }
    if (json_array_size(rows) > 0) {
        print_rows(rows, (const char *const[]){"allocation", nullptr}, spec->client->format);
    }
    return json_array_size(rows) == spec->most;
}

static ExitStatus run(CommandLine *line) {
    g_autofree char *workers = nullptr;
    g_autofree char *most = nullptr;
    const GOptionEntry entries[] = {
        {"workers", 0, 0, G_OPTION_ARG_FILENAME, &workers, "Ask for this many allocations", "N"},
        {"auto", 0, 0, G_OPTION_ARG_FILENAME, &most,
         "Keep running, and hold up to this many while jobs wait", "MAX"},
        G_OPTION_ENTRY_NULL,
    };
    command_line_add(line, entries);
    g_auto(Cluster) cluster = {};
    g_autoptr(GError) error = nullptr;
    g_autofree char *opening = nullptr;
    uint64_t count = 0;
    if (!cluster_open(&cluster, line, &error) || !read_count(workers, most, &count, &error) ||
        !(opening = cluster_invite(&cluster, &error))) {
        return command_fail(error);
    }
    AutoscaleSpec spec = {&cluster.client, opening, command_line_passed_on(line), (unsigned)count};
    log_events();
    bool done = most ? autoscale(&spec, &error) : submit_all(&spec, &error);
    return done ? STATUS_DONE : command_fail(error);
}

const Command cluster_slurm_command = {
    .name = "cluster slurm",
    .passes_on = "SBATCH_OPTION...",
    .summary = "Submit workers to Slurm",
    .details = "Each allocation runs one worker on each of its nodes. Workers finish their work\n"
               "before the time limit, and leave when idle.",
    .run = run,
};
