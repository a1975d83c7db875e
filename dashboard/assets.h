/* The page's files, which are built into the program. */
#pragma once

#include "coordinator/http/server.h"

/* Returns false if there is none at that path. */
bool asset_send(Exchange *exchange, const char *path);
