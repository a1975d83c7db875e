#include "worker/cores.h"

#include <glib.h>
#include <limits.h>
#include <math.h>
#include <sched.h>
#include <string.h>

enum { MOST_CPUS = 1 << 14 };

static unsigned affinity_cores(void) {
    cpu_set_t sets[MOST_CPUS / CPU_SETSIZE];
    if (sched_getaffinity(0, sizeof sets, sets) != 0) {
        return g_get_num_processors();
    }
    return (unsigned)CPU_COUNT_S(sizeof sets, sets);
}

/* A file that is absent reads as empty. */
static char *read_setting(const char *folder, const char *name) {
    g_autofree char *path = g_build_filename(folder, name, NULL);
    char *text = NULL;
    return g_file_get_contents(path, &text, NULL, NULL) ? text : g_strdup("");
}

/* Version 2 has the quota and the period in one file, version 1 in two. No limit is "max" or -1. */
static unsigned quota_in(const char *folder) {
    g_autofree char *both = read_setting(folder, "cpu.max");
    g_autofree char *old_quota = read_setting(folder, "cpu.cfs_quota_us");
    g_autofree char *old_period = read_setting(folder, "cpu.cfs_period_us");
    g_autofree char *text = g_strjoin(" ", both, old_quota, old_period, NULL);
    char *rest = NULL;
    double quota = g_ascii_strtod(text, &rest);
    double period = g_ascii_strtod(rest, NULL);
    return quota > 0 && period > 0 ? (unsigned)fmin(ceil(quota / period), UINT_MAX) : UINT_MAX;
}

static unsigned quota_along(const char *hierarchy, const char *group) {
    g_auto(GStrv) names = g_strsplit(group, "/", -1);
    g_autoptr(GString) folder = g_string_new(hierarchy);
    unsigned cores = UINT_MAX;
    for (char **name = names; *name; name++) {
        g_string_append_printf(folder, "/%s", *name);
        unsigned quota = quota_in(folder->str);
        cores = MIN(cores, quota);
    }
    return cores;
}

unsigned cgroup_cores(const char *membership, const char *root) {
    g_auto(GStrv) lines = g_strsplit(membership, "\n", -1);
    unsigned cores = UINT_MAX;
    for (char **line = lines; *line; line++) {
        g_auto(GStrv) fields = g_strsplit(*line, ":", 3); /* number, controllers, group */
        if (g_strv_length(fields) == 3 && (!*fields[1] || strstr(fields[1], "cpu"))) {
            g_autofree char *hierarchy = g_build_filename(root, fields[1], NULL);
            unsigned quota = quota_along(hierarchy, fields[2]);
            cores = MIN(cores, quota);
        }
    }
    return cores;
}

unsigned usable_cores(void) {
    g_autofree char *membership = read_setting("/proc/self", "cgroup");
    unsigned allowed = affinity_cores();
    unsigned quota = cgroup_cores(membership, "/sys/fs/cgroup");
    return MIN(allowed, quota);
}
