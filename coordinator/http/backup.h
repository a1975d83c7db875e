/* A copy of the store, as the response to a request. */
#pragma once

#include "coordinator/clerk.h"
#include "coordinator/http/server.h"

/* The copy is made in `directory`, where it has a name only while it is being written. */
void backup_send(Clerk *clerk, const char *directory, Exchange *exchange);
