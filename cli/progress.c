#include "cli/progress.h"

#include <stdio.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include "cli/text.h"

enum { REDRAW_MICROSECONDS = 100000, BAR_CELLS = 20, USUAL_COLUMNS = 80 };

#define ERASE_TO_END "\x1b[K"

struct Progress {
    bool on_terminal;
    bool drawn;
    gint64 next_draw;
};

Progress *progress_new(void) {
    Progress *progress = g_new0(Progress, 1);
    progress->on_terminal = isatty(STDERR_FILENO) && g_strcmp0(g_getenv("TERM"), "dumb") != 0;
    progress->next_draw = g_get_monotonic_time() + REDRAW_MICROSECONDS;
    return progress;
}

void progress_free(Progress *progress) {
    if (progress && progress->drawn) {
        fputs("\r" ERASE_TO_END, stderr);
    }
    g_free(progress);
}

bool progress_is_due(const Progress *progress) {
    return progress->on_terminal && g_get_monotonic_time() >= progress->next_draw;
}

static void append_bar(GString *line, double share) {
    g_string_append_c(line, '[');
    for (int i = 0; i < BAR_CELLS; i++) {
        g_string_append_c(line, i + 1 <= share * BAR_CELLS ? '#' : '.');
    }
    g_string_append_printf(line, "] %3d%%", (int)(100 * share));
}

static void append_first_output(GString *line, json_t *outputs) {
    void *first = json_object_iter(outputs);
    if (first) {
        g_autofree char *name = text_safe_line(json_object_iter_key(first));
        g_autofree char *estimate = text_estimate(json_object_iter_value(first));
        g_string_append_printf(line, "  %s = %s", name, estimate);
    }
}

static void append_time_left(GString *line, double share, double seconds) {
    if (share > 0 && seconds > 0) {
        g_autofree char *left = text_duration(seconds * (1 - share) / share);
        g_string_append_printf(line, "  %s left", left);
    }
}

/* A line that wrapped could not be drawn over. */
static void fit_to_terminal(GString *line) {
    struct winsize size = {0};
    bool known = ioctl(STDERR_FILENO, TIOCGWINSZ, &size) == 0 && size.ws_col > 0;
    size_t columns = known ? size.ws_col : USUAL_COLUMNS;
    while (text_width(line->str) >= columns) {
        g_string_truncate(line, g_utf8_prev_char(line->str + line->len) - line->str);
    }
}

void progress_update(Progress *progress, const json_t *result) {
    if (!progress_is_due(progress)) {
        return;
    }
    double samples = json_number_value(json_object_get(result, "samples"));
    double budget = json_number_value(json_object_get(result, "budget"));
    double share = budget > 0 ? CLAMP(samples / budget, 0, 1) : 0;

    g_autoptr(GString) line = g_string_new(NULL);
    append_bar(line, share);
    append_first_output(line, json_object_get(result, "outputs"));
    append_time_left(line, share, json_number_value(json_object_get(result, "seconds")));
    fit_to_terminal(line);
    fprintf(stderr, "\r%s" ERASE_TO_END, line->str);
    progress->drawn = true;
    progress->next_draw = g_get_monotonic_time() + REDRAW_MICROSECONDS;
}
