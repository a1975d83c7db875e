#include "worker/cores.h"

#include <limits.h>
#include <math.h>
#include <sched.h>
#include <stdint.h>
#include <string.h>

enum { MOST_CPUS = 1 << 14 };

typedef struct {
    cpu_set_t sets[MOST_CPUS / CPU_SETSIZE];
} Mask;

static Mask affinity_mask(void) {
    Mask mask = {};
    sched_getaffinity(0, sizeof mask, mask.sets);
    return mask;
}

GArray *affinity_cores(void) {
    Mask mask = affinity_mask();
    GArray *cores = g_array_new(false, false, sizeof(uint64_t));
    for (uint64_t core = 0; core < MOST_CPUS; core++) {
        if (CPU_ISSET_S(core, sizeof mask, mask.sets)) {
            g_array_append_val(cores, core);
        }
    }
    return cores;
}

static unsigned affinity_count(void) {
    Mask mask = affinity_mask();
    return MAX(CPU_COUNT_S(sizeof mask, mask.sets), 1);
}

/* The kernel cuts a request for every core down to those of the process's cpuset. */
unsigned cores_if_unbound(void) {
    Mask bound = affinity_mask();
    Mask all;
    memset(&all, UCHAR_MAX, sizeof all);
    sched_setaffinity(0, sizeof all, all.sets);
    unsigned count = affinity_count();
    sched_setaffinity(0, sizeof bound, bound.sets);
    return count;
}

/* A file that is absent reads as empty. */
static char *read_setting(const char *folder, const char *name) {
    g_autofree char *path = g_build_filename(folder, name, nullptr);
    char *text = nullptr;
    return g_file_get_contents(path, &text, nullptr, nullptr) ? text : g_strdup("");
}

/* Version 2 has the quota and the period in one file, version 1 in two. No limit is "max" or -1. */
static unsigned quota_in(const char *folder) {
    g_autofree char *both = read_setting(folder, "cpu.max");
    g_autofree char *old_quota = read_setting(folder, "cpu.cfs_quota_us");
    g_autofree char *old_period = read_setting(folder, "cpu.cfs_period_us");
    g_autofree char *text = g_strjoin(" ", both, old_quota, old_period, nullptr);
    char *rest = nullptr;
    double quota = g_ascii_strtod(text, &rest);
    double period = g_ascii_strtod(rest, nullptr);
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
            g_autofree char *hierarchy = g_build_filename(root, fields[1], nullptr);
            unsigned quota = quota_along(hierarchy, fields[2]);
            cores = MIN(cores, quota);
        }
    }
    return cores;
}

/* Slurm need not confine a job to the cores that it gave. */
unsigned allotted_cores(void) {
    g_autofree char *membership = read_setting("/proc/self", "cgroup");
    unsigned quota = cgroup_cores(membership, "/sys/fs/cgroup");
    guint64 given = UINT_MAX;
    g_ascii_string_to_unsigned(g_getenv("SLURM_CPUS_ON_NODE") ?: "", 10, 1, UINT_MAX, &given,
                               nullptr);
    return MIN(quota, given ?: UINT_MAX);
}

unsigned usable_cores(void) {
    unsigned bound = affinity_count();
    unsigned allotted = allotted_cores();
    return MIN(bound, allotted);
}
