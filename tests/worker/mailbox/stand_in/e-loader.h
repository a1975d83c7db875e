/* See e-hal.h. */
#pragma once

#include <e-hal.h>

int e_load(char *file, e_epiphany_t *group, unsigned row, unsigned column, e_bool_t start);
