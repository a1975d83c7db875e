/* Allocations for workers, through Slurm's own commands. Their ids are text. */
#pragma once

#include "base/error.h"

/* `opening` is from cluster_invite. Gives the allocation's id. */
char *slurm_submit(const char *opening, char **sbatch_options, GError **error);

/* The user's that are pending or running. Ends with NULL. */
char **slurm_list(GError **error);

/* Cancels those of them that have not started. `ids` ends with NULL. */
bool slurm_withdraw(char **ids, GError **error);

/* The id in the name of a worker that was submitted from here. */
const char *slurm_id_in(const char *worker_name);
