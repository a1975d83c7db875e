/* Following a job on a coordinator to its end, through any outage. */
#pragma once

#include "cli/client.h"

typedef enum {
    SHOW_BAR,     /* on a terminal */
    SHOW_UPDATES, /* that, or else a line for each update; under --json, a line of JSON */
} Showing;

/* Prints the result, and gives its status. */
ExitStatus follow_job(Client *client, uint64_t id, Showing showing);
