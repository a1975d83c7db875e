#include "cli/slurm.h"

#include <string.h>

#include "cli/child.h"

/* Options on sbatch's command line override these. The signal makes workers drain. */
static const char header[] = "#!/bin/sh\n"
                             "#SBATCH --job-name=ulam-worker\n"
                             "#SBATCH --output=ulam-worker-%j.log\n"
                             "#SBATCH --signal=TERM@10\n";

/* One worker on each node, with all that the allocation has there. */
static const char launch[] =
    "exec srun --nodes=\"$SLURM_JOB_NUM_NODES\" --ntasks=\"$SLURM_JOB_NUM_NODES\" \\\n"
    "    --ntasks-per-node=1 --whole --cpu-bind=none --mpi=none --export=ALL \\\n"
    "    /bin/sh -c 'exec \"$@\" --name \"$SLURMD_NODENAME/$SLURM_JOB_ID\"' sh \"$@\"\n";

const char *slurm_id_in(const char *worker_name) {
    const char *slash = strrchr(worker_name, '/');
    return slash ? slash + 1 : "";
}

static char *run_with(const char *program, const char *option, char **more, const char *input,
                      GError **error) {
    g_autoptr(GStrvBuilder) builder = g_strv_builder_new();
    g_strv_builder_add_many(builder, program, option, nullptr);
    g_strv_builder_addv(builder, (const char **)more);
    g_auto(GStrv) words = g_strv_builder_end(builder);
    return child_run(words, input, error);
}

char *slurm_submit(const char *opening, char **sbatch_options, GError **error) {
    g_autofree char *script = g_strconcat(header, opening, launch, nullptr);
    char *id = run_with("sbatch", "--parsable", sbatch_options, script, error);
    if (id) {
        *strchrnul(id, ';') = '\0'; /* the cluster's name may follow */
    }
    return id;
}

char **slurm_list(GError **error) {
    g_autofree char *ids = child_run(
        (char *[]){"squeue", "--me", "--all", "--noheader", "--format=%F", nullptr}, "", error);
    return ids ? g_strsplit(ids, "\n", -1) : nullptr;
}

bool slurm_withdraw(char **ids, GError **error) {
    /* With no id, scancel would take every pending job of the user's. */
    g_autofree char *printed =
        *ids ? run_with("scancel", "--state=PENDING", ids, "", error) : nullptr;
    return printed || !*ids;
}
