#include "cli/log.h"

#include <stdio.h>

#include "cli/print.h"
#include "report/text.h"

static void write_event(const char *domain [[maybe_unused]], GLogLevelFlags level,
                        const char *message, void *data [[maybe_unused]]) {
    if (!(level & G_LOG_LEVEL_DEBUG)) {
        g_autoptr(GDateTime) now = g_date_time_new_now_utc();
        g_autofree char *time = g_date_time_format(now, "%FT%TZ");
        g_autofree char *line = text_safe_line(message);
        fprintf(stderr, "%s %s\n", time, line);
    }
}

static void write_trouble(const char *domain [[maybe_unused]], GLogLevelFlags level,
                          const char *message, void *data [[maybe_unused]]) {
    if (!(level & (G_LOG_LEVEL_DEBUG | G_LOG_LEVEL_INFO))) {
        print_notice("%s", message);
    }
}

void log_events(void) {
    g_log_set_default_handler(write_event, nullptr);
}

void log_troubles(void) {
    g_log_set_default_handler(write_trouble, nullptr);
}
