/* `ulam serve`: the coordinator as a daemon. */
#include <errno.h>
#include <sys/resource.h>

#include "cli/log.h"
#include "cli/service.h"
#include "cli/state.h"

enum { USUAL_PORT = 7741, USUAL_WORKER_PORT = 7742, MOST_OPEN_FILES = 65536 };

typedef struct {
    char *state;
    char *listen;
    char *port;
    char *worker_port;
    char **hosts;
    char *certificate;
    char *key;
    gboolean no_worker;
    ComputeOptions compute;
} Options;

static void options_clear(Options *options) {
    g_free(options->state);
    g_free(options->listen);
    g_free(options->port);
    g_free(options->worker_port);
    g_strfreev(options->hosts);
    g_free(options->certificate);
    g_free(options->key);
    compute_options_clear(&options->compute);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Options, options_clear)

static void options_add(Options *options, CommandLine *line) {
    const GOptionEntry entries[] = {
        {"listen", 0, 0, G_OPTION_ARG_FILENAME, &options->listen,
         "Listen here, not on 127.0.0.1; 0.0.0.0 is every interface", "ADDR"},
        {"port", 0, 0, G_OPTION_ARG_FILENAME, &options->port,
         "The port for clients, 7741 by default; 0 picks one", "N"},
        {"worker-port", 0, 0, G_OPTION_ARG_FILENAME, &options->worker_port,
         "The port for workers, 7742 by default; 0 picks one", "N"},
        {"host", 0, 0, G_OPTION_ARG_FILENAME_ARRAY, &options->hosts,
         "A name by which others reach this machine; repeat it for more", "NAME"},
        {"cert", 0, 0, G_OPTION_ARG_FILENAME, &options->certificate,
         "Serve TLS with this PEM certificate, not one made here", "FILE"},
        {"key", 0, 0, G_OPTION_ARG_FILENAME, &options->key, "The certificate's key", "FILE"},
        {"no-worker", 0, 0, G_OPTION_ARG_NONE, &options->no_worker,
         "Do not compute on this machine", nullptr},
        G_OPTION_ENTRY_NULL,
    };
    state_option_add(&options->state, line);
    command_line_add(line, entries);
    compute_options_add(&options->compute, line);
}

static bool read_port(const char *option, const char *text, uint16_t *port, GError **error) {
    uint64_t number = *port;
    bool read = !text || option_count(option, text, 0, UINT16_MAX, &number, error);
    *port = (uint16_t)number;
    return read;
}

static bool check_options(const Options *options, GError **error) {
    for (char **host = options->hosts; host && *host; host++) {
        g_autoptr(json_t) value = value_of_text(*host);
        if (!invitation_host_is_valid(*host)) {
            return value_refuse(value, "--host", "a host's name or IP address", error);
        }
    }
    if (options->key && !options->certificate) {
        return error_set(error, ERROR_BAD_INPUT, "--key needs --cert");
    }
    const ComputeOptions *compute = &options->compute;
    if (options->no_worker && (compute->device || compute->threads || compute->externs)) {
        return error_set(error, ERROR_BAD_INPUT,
                         "--no-worker takes no --device, --threads or --extern");
    }
    return true;
}

/* Each worker takes a descriptor, and the usual limit is 1,024. */
static void allow_many_connections(void) {
    struct rlimit limit;
    if (getrlimit(RLIMIT_NOFILE, &limit) == 0) {
        limit.rlim_cur = MIN(limit.rlim_max, MOST_OPEN_FILES);
        setrlimit(RLIMIT_NOFILE, &limit);
    }
}

static bool open_node(Node *node, const char *directory, const Options *options, GError **error) {
    if (g_mkdir_with_parents(directory, 0700) != 0) {
        return error_set(error, ERROR_FAILED, "cannot create %s: %s", directory, g_strerror(errno));
    }
    g_autofree char *database = g_build_filename(directory, STATE_DATABASE, nullptr);
    return node_open(node, database, options->no_worker ? nullptr : &options->compute, error);
}

static ExitStatus run(CommandLine *line) {
    g_auto(Options) options = {};
    options_add(&options, line);
    g_autoptr(GError) error = nullptr;
    ServiceSpec spec = {.port = USUAL_PORT, .worker_port = USUAL_WORKER_PORT};
    if (!command_line_parse(line, &error) || !check_options(&options, &error) ||
        !read_port("--port", options.port, &spec.port, &error) ||
        !read_port("--worker-port", options.worker_port, &spec.worker_port, &error)) {
        return command_fail(error);
    }
    g_autofree char *directory = state_directory(options.state);
    const char *const no_names[] = {nullptr};
    spec.directory = directory;
    spec.listen = options.listen ?: "127.0.0.1";
    spec.host_names = options.hosts ? (const char *const *)options.hosts : no_names;
    spec.certificate = options.certificate;
    spec.key = options.key;

    log_events();
    allow_many_connections();
    g_auto(Node) node = {};
    g_autoptr(Service) service = open_node(&node, directory, &options, &error)
                                     ? service_open(&spec, &node, &error)
                                     : nullptr;
    if (!service) {
        return command_fail(error);
    }
    /* The link has the token, which is for a person's eyes and not for a log. */
    g_autofree char *link = service_link(service);
    g_info("the dashboard is at %s",
           isatty(STDERR_FILENO) ? link : "the link that `ulam dashboard` prints");
    service_run(service);
    return STATUS_DONE;
}

const Command serve_command = {
    .name = "serve",
    .summary = "Run the coordinator, which keeps jobs and shares them among workers",
    .details = "After a stop or a crash, the same command goes on with every unfinished job.",
    .run = run,
};
