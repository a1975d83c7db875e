/* Runs another program, with no shell. Its input is a file in memory, where a secret is safe. */
#pragma once

#include "base/error.h"

typedef struct Child Child;

/* `words` ends with NULL, and its first is looked for on PATH. */
Child *child_start(char **words, const char *input, GError **error);

/* Waits for its end, and frees it. Gives what it printed or, if it failed, its complaint. */
char *child_finish(Child *child, GError **error);

/* Both. */
char *child_run(char **words, const char *input, GError **error);
char *child_run_in(const char *folder, char **words, GError **error);
