/* Splits points into the groups that one bell each can serve. */
#pragma once

#include "adapt/bell.h"

/* Of Cloud: at most `most` parts of `cloud`, whose points it reorders. One group by itself would
   have an sd of about `spread`, or less, in every direction. */
GArray *find_clusters(Cloud cloud, double spread, uint32_t most);
