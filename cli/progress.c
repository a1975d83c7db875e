#include "cli/progress.h"

#include <stdio.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include "cli/print.h"
#include "report/result_fields.h"
#include "report/text.h"

enum { REDRAW_MICROSECONDS = 100000, BAR_CELLS = 20, USUAL_COLUMNS = 80 };

/* Many doubts pass within moments, so warnings wait this long, and then ever longer. */
enum { FIRST_WARNING_MICROSECONDS = 2000000 };

#define ERASE_TO_END "\x1b[K"

struct Progress {
    bool on_terminal;
    bool drawn;
    gint64 next_draw;
    gint64 start;
    gint64 next_warning;
    GHashTable *warned; /* a set of texts */
};

Progress *progress_new(void) {
    Progress *progress = g_new0(Progress, 1);
    progress->on_terminal = isatty(STDERR_FILENO) && g_strcmp0(g_getenv("TERM"), "dumb") != 0;
    progress->start = g_get_monotonic_time();
    progress->next_draw = progress->start + REDRAW_MICROSECONDS;
    progress->next_warning = progress->start + FIRST_WARNING_MICROSECONDS;
    progress->warned = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, nullptr);
    return progress;
}

static void erase(Progress *progress) {
    if (progress->drawn) {
        fputs("\r" ERASE_TO_END, stderr);
    }
    progress->drawn = false;
}

void progress_free(Progress *progress) {
    if (progress) {
        erase(progress);
        g_hash_table_unref(progress->warned);
        g_free(progress);
    }
}

static bool is_draw_due(const Progress *progress) {
    return progress->on_terminal && g_get_monotonic_time() >= progress->next_draw;
}

bool progress_is_due(const Progress *progress) {
    return is_draw_due(progress) || g_get_monotonic_time() >= progress->next_warning;
}

static void warn(Progress *progress, const json_t *warnings) {
    for (size_t i = 0; i < json_array_size(warnings); i++) {
        const char *warning = json_string_value(json_array_get(warnings, i));
        if (warning && g_hash_table_add(progress->warned, g_strdup(warning))) {
            erase(progress);
            print_notice("warning so far: %s", warning);
        }
    }
    progress->next_warning = 2 * g_get_monotonic_time() - progress->start;
}

static void append_bar(GString *line, double share) {
    g_string_append_c(line, '[');
    for (int i = 0; i < BAR_CELLS; i++) {
        g_string_append_c(line, i + 1 <= share * BAR_CELLS ? '#' : '.');
    }
    g_string_append_printf(line, "] %3d%%", (int)(100 * share));
}

static void append_first_output(GString *line, const json_t *result) {
    g_autoptr(GArray) findings = result_findings(result);
    if (findings->len > 0) {
        const Finding *first = &g_array_index(findings, Finding, 0);
        g_autofree char *name = text_safe_line(first->name);
        g_autofree char *estimate = text_estimate(first->fields);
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
    struct winsize size = {};
    bool known = ioctl(STDERR_FILENO, TIOCGWINSZ, &size) == 0 && size.ws_col > 0;
    size_t columns = known ? size.ws_col : USUAL_COLUMNS;
    while (text_width(line->str) >= columns) {
        g_string_truncate(line, g_utf8_prev_char(line->str + line->len) - line->str);
    }
}

static void draw(Progress *progress, const json_t *result) {
    double share = json_number_value(json_object_get(result, "progress"));
    share = CLAMP(share, 0, 1);
    g_autoptr(GString) line = g_string_new(nullptr);
    append_bar(line, share);
    append_first_output(line, result);
    append_time_left(line, share, json_number_value(json_object_get(result, "seconds")));
    fit_to_terminal(line);
    fprintf(stderr, "\r%s" ERASE_TO_END, line->str);
    progress->drawn = true;
    progress->next_draw = g_get_monotonic_time() + REDRAW_MICROSECONDS;
}

void progress_update(Progress *progress, const json_t *result) {
    if (g_get_monotonic_time() >= progress->next_warning) {
        warn(progress, json_object_get(result, "warnings"));
    }
    if (is_draw_due(progress)) {
        draw(progress, result);
    }
}
