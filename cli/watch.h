/* `ulam run --watch`: the dashboard for a local run. It is a service on loopback, whose state
   directory lasts only as long as it does. */
#pragma once

#include "cli/node.h"

typedef struct Watch Watch;

/* Before the node is given any job. Prints the page's address, and opens it if there is a desktop.
   `keeps_one_job` is for a node whose file must hold no other. */
Watch *watch_open(Node *node, bool keeps_one_job, GError **error);

/* Goes on serving until SIGINT or SIGTERM. */
void watch_linger(Watch *watch);

void watch_close(Watch *watch);
