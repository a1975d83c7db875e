/* Declares what the e-hal transport uses of the Epiphany SDK, so that it is at least compiled. */
#pragma once

#include <sys/types.h>

enum { E_OK };
typedef enum { E_FALSE, E_TRUE } e_bool_t;

typedef struct {
    unsigned rows;
    unsigned cols;
} e_platform_t;

typedef struct {
    void *core;
} e_epiphany_t;

int e_init(char *description);
int e_finalize(void);
int e_reset_system(void);
int e_get_platform_info(e_platform_t *platform);
int e_open(e_epiphany_t *group, unsigned row, unsigned column, unsigned rows, unsigned columns);
int e_close(e_epiphany_t *group);
int e_reset_group(e_epiphany_t *group);
int e_start(e_epiphany_t *group, unsigned row, unsigned column);
ssize_t e_read(void *group, unsigned row, unsigned column, off_t at, void *data, size_t size);
ssize_t e_write(void *group, unsigned row, unsigned column, off_t at, const void *data,
                size_t size);
