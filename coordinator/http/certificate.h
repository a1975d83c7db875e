/* A certificate that the coordinator signs itself. */
#pragma once

#include "base/error.h"

/* Keeps the file at `path` if its certificate is in date and good for all `names`, which are hosts
   or IP addresses and end with NULL. Else writes a new one there, with its key, for its owner's
   eyes alone. A new one is also good for `more_names`. */
bool certificate_ensure(const char *path, const char *const *names, const char *const *more_names,
                        GError **error);

/* The first certificate in a PEM file, alone, as PEM. */
char *certificate_read(const char *path, GError **error);
