/* What `ulam cluster slurm` and `ulam cluster ssh` share. Each hands another program a shell script
   on its standard input, so that the invitation is on no command line. */
#pragma once

#include "cli/client.h"

/* Start it as {0} under g_auto. */
typedef struct {
    Client client;
    char *host;
    char *program;
    char *idle_exit;
    char **externs;
} Cluster;

void cluster_clear(Cluster *cluster);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Cluster, cluster_clear)

/* As client_open, with the options of both commands. */
bool cluster_open(Cluster *cluster, CommandLine *line, GError **error);

/* Issues an invitation. Gives lines of shell that put it in the environment, and leave the command
   that starts a worker in "$@". */
char *cluster_invite(Cluster *cluster, GError **error);
