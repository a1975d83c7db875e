#include "cli/watch.h"

#include <glib/gstdio.h>

#include "cli/service.h"
#include "cli/state.h"

#define OPENER "open.html"

struct Watch {
    char *directory;
    ServiceSpec spec;
    Service *service;
};

/* The link has the token, so it goes to the browser in a file and not on a command line. */
static void open_in_browser(const char *directory, const char *link) {
    bool has_desktop = g_getenv("DISPLAY") || g_getenv("WAYLAND_DISPLAY");
    g_autofree char *page =
        g_strdup_printf("<!DOCTYPE html><meta http-equiv=refresh content=\"0;url=%s\">", link);
    g_autofree char *path = g_build_filename(directory, OPENER, nullptr);
    if (has_desktop && isatty(STDERR_FILENO) && state_write(directory, OPENER, page, nullptr)) {
        g_spawn_async(nullptr, (char *[]){"xdg-open", path, nullptr}, nullptr,
                      G_SPAWN_SEARCH_PATH | G_SPAWN_STDOUT_TO_DEV_NULL | G_SPAWN_STDERR_TO_DEV_NULL,
                      nullptr, nullptr, nullptr, nullptr);
    }
}

Watch *watch_open(Node *node, bool keeps_one_job, GError **error) {
    static const char *const no_names[] = {nullptr};
    Watch *watch = g_new0(Watch, 1);
    watch->directory = g_dir_make_tmp("ulam-watch-XXXXXX", error);
    watch->spec = (ServiceSpec){
        .directory = watch->directory,
        .listen = "127.0.0.1",
        .host_names = no_names,
        .why_no_new_jobs =
            keeps_one_job ? "a run with --db has one job; use `ulam serve` for more" : nullptr,
    };
    watch->service = watch->directory ? service_open(&watch->spec, node, error) : nullptr;
    if (!watch->service) {
        watch_close(watch);
        return nullptr;
    }
    g_autofree char *home = service_link(watch->service);
    g_autofree char *link = g_strconcat(home, "&job=1", nullptr);
    print_notice("watch it at %s", link);
    open_in_browser(watch->directory, link);
    return watch;
}

void watch_linger(Watch *watch) {
    print_notice("the dashboard stays open until Ctrl-C");
    service_run(watch->service);
}

static void remove_directory(const char *path) {
    g_autoptr(GDir) directory = g_dir_open(path, 0, nullptr);
    for (const char *name = nullptr; directory && (name = g_dir_read_name(directory));) {
        state_remove(path, name);
    }
    g_rmdir(path);
}

void watch_close(Watch *watch) {
    g_clear_pointer(&watch->service, service_close);
    if (watch->directory) {
        remove_directory(watch->directory);
    }
    g_free(watch->directory);
    g_free(watch);
}
