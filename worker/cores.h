/* How many cores this process may keep busy. */
#pragma once

/* The least of the affinity mask and the cgroup quota. */
unsigned usable_cores(void);

/* The tightest CPU quota on a process's cgroups and their ancestors, in cores rounded up, or
   UINT_MAX. `membership` is the text of /proc/PID/cgroup, and `root` is where they are mounted. */
unsigned cgroup_cores(const char *membership, const char *root);
