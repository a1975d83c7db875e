/* `ulam worker`: lends this machine's devices to a coordinator. */
#include <pthread.h>
#include <signal.h>
#include <string.h>
#include <unistd.h>

#include "cli/log.h"
#include "cli/machine.h"
#include "cli/restart.h"

typedef struct {
    char *join;
    char *name;
    char *idle_exit;
    ComputeOptions compute;
} Options;

static void options_clear(Options *options) {
    g_free(options->join);
    g_free(options->name);
    g_free(options->idle_exit);
    compute_options_clear(&options->compute);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Options, options_clear)

static bool read_invitation_file(const char *path, Invitation *invitation, GError **error) {
    g_autofree char *text = nullptr;
    g_autoptr(GError) fault = nullptr;
    if (!g_file_get_contents(strcmp(path, "-") == 0 ? "/dev/stdin" : path, &text, nullptr,
                             &fault)) {
        return error_set(error, ERROR_BAD_INPUT, "%s", fault->message);
    }
    return invitation_parse(text, invitation, &fault) ||
           error_set(error, ERROR_BAD_INPUT, "%s: %s", path, fault->message);
}

/* An error must not repeat a secret that was given in place of a file's name. */
static bool read_invitation(const char *path, Invitation *invitation, GError **error) {
    if (path && strstr(path, "://")) {
        return error_set(error, ERROR_BAD_INPUT,
                         "--join takes a file, since other users can read a command line; put "
                         "the invitation in one, or in ULAM_JOIN");
    }
    const char *source = path ?: g_getenv("ULAM_JOIN");
    if (!source || !*source) {
        return error_set(error, ERROR_BAD_INPUT,
                         "give the line that `ulam invite` prints, in --join FILE or ULAM_JOIN");
    }
    return strstr(source, "://") ? invitation_parse(source, invitation, error)
                                 : read_invitation_file(source, invitation, error);
}

static Link *link_by_invitation(const void *invitation) {
    return link_new_remote(invitation);
}

/* What this process sends its listening thread, once the crew has left. */
#define SIGNAL_OF_THE_END SIGRTMIN

static sigset_t heeded_signals(void) {
    sigset_t signals;
    sigemptyset(&signals);
    sigaddset(&signals, SIGINT);
    sigaddset(&signals, SIGTERM);
    sigaddset(&signals, SIGNAL_OF_THE_END);
    return signals;
}

static int next_signal(void) {
    sigset_t signals = heeded_signals();
    int number = 0;
    sigwait(&signals, &number);
    return number;
}

static void *heed_signals(void *crew) {
    int number = next_signal();
    if (number == SIGTERM) {
        crew_drain(crew);
        number = next_signal();
    }
    if (number != SIGNAL_OF_THE_END) {
        crew_stop(crew);
        number = next_signal();
    }
    if (number != SIGNAL_OF_THE_END) { /* one more ends the process */
        sigset_t signals = heeded_signals();
        pthread_sigmask(SIG_UNBLOCK, &signals, nullptr);
        raise(number);
    }
    return nullptr;
}

static bool work(const CrewSpec *spec, const ComputeOptions *compute, GError **error) {
    sigset_t signals = heeded_signals();
    pthread_sigmask(SIG_BLOCK, &signals, nullptr);
    g_autoptr(Crew) crew = machine_start(spec, compute, error);
    if (!crew) {
        return false;
    }
    pthread_t listener = 0;
    if (pthread_create(&listener, nullptr, heed_signals, crew) != 0) {
        return error_set(error, ERROR_FAILED, "cannot start a thread");
    }
    bool welcome = crew_wait(crew, error);
    pthread_kill(listener, SIGNAL_OF_THE_END);
    pthread_join(listener, nullptr);
    return welcome && (!crew_wants_restart(crew) || restart_process(error));
}

static ExitStatus run(CommandLine *line) {
    g_auto(Options) options = {};
    const GOptionEntry entries[] = {
        {"join", 0, 0, G_OPTION_ARG_FILENAME, &options.join,
         "The file with the invitation, or - for standard input; else $ULAM_JOIN", "FILE"},
        {"name", 0, 0, G_OPTION_ARG_FILENAME, &options.name, "Go by this name, not the machine's",
         "NAME"},
        {"idle-exit", 0, 0, G_OPTION_ARG_FILENAME, &options.idle_exit,
         "Leave after so long without work", "SECONDS"},
        G_OPTION_ENTRY_NULL,
    };
    command_line_add(line, entries);
    compute_options_add(&options.compute, line);

    g_autoptr(GError) error = nullptr;
    g_auto(Invitation) invitation = {};
    CrewSpec spec = {.link_new = link_by_invitation, .context = &invitation};
    if (!command_line_parse(line, &error) ||
        !option_seconds("--idle-exit", options.idle_exit, &spec.idle_exit, &error) ||
        !read_invitation(options.join, &invitation, &error)) {
        return command_fail(error);
    }
    spec.name = options.name;
    /* A pipe could not be read a second time. */
    const char *source = options.join ?: g_getenv("ULAM_JOIN");
    spec.may_restart = restarts_are_left() &&
                       (strstr(source, "://") || g_file_test(source, G_FILE_TEST_IS_REGULAR));
    log_events();
    signal(SIGPIPE, SIG_IGN);
    return work(&spec, &options.compute, &error) ? STATUS_DONE : command_fail(error);
}

const Command worker_command = {
    .name = "worker",
    .summary = "Join a coordinator, and compute for it",
    .details =
        "It rejoins by itself after any outage. On SIGTERM it finishes the work in hand and\n"
        "leaves; on Ctrl-C it hands that work back.",
    .run = run,
};
