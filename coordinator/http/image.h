/* A job's image, as the response to a request. */
#pragma once

#include "coordinator/clerk.h"
#include "coordinator/http/server.h"

/* It is drawn off the loop from what was last saved, so a running job's is a second or so behind.
 */
void image_send(Clerk *clerk, int64_t job, Exchange *exchange);
