/* A program's commands: finds the one that was asked for, and runs it. */
#pragma once

#include "cli/command.h"

typedef struct {
    const char *program;
    const char *summary;
    const Command *const *commands; /* in the order that --help lists them; ends with NULL */
} Menu;

/* `words` follow the program's name. Gives the status to exit with. */
ExitStatus menu_run(const Menu *menu, char **words);
