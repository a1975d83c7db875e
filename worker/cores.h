/* How many cores this process may keep busy. */
#pragma once

#include <glib.h>

/* The lesser of the affinity mask's and the allotted ones. */
unsigned usable_cores(void);

/* Of uint64_t: the numbers of those in the affinity mask. */
GArray *affinity_cores(void);

/* How many the mask could be widened to. */
unsigned cores_if_unbound(void);

/* The lesser of the cgroup quota and what Slurm gave the job on this node, or UINT_MAX. */
unsigned allotted_cores(void);

/* The tightest CPU quota on a process's cgroups and their ancestors, in cores rounded up, or
   UINT_MAX. `membership` is the text of /proc/PID/cgroup, and `root` is where they are mounted. */
unsigned cgroup_cores(const char *membership, const char *root);
