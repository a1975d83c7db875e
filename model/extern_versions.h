/* Which code stands behind some externs: what a worker provides, or what a job is bound to. */
#pragma once

#include "model/extern.h"

enum { EXTERN_VERSION_DIGITS = 16 };

typedef struct {
    char name[LONGEST_EXTERN_NAME + 1];
    char version[EXTERN_VERSION_DIGITS + 1]; /* the start of a hash, in hex; empty if any will do */
} ExternVersion;

typedef struct {
    uint32_t count;
    ExternVersion items[MOST_EXTERNS];
} ExternVersions;

/* False if the name or the version is not well formed, or if there is no room. */
bool extern_versions_add(ExternVersions *versions, const char *name, const char *version);

/* NULL if it is not there. */
const ExternVersion *extern_versions_find(const ExternVersions *versions, const char *name);

/* The first that is wanted but not provided, or not in the version wanted; or NULL. */
const ExternVersion *extern_versions_lack(const ExternVersions *provided,
                                          const ExternVersions *wanted);

/* Binds each that is wanted to the version provided, which lacks none. Returns whether any was not
   bound before. */
bool extern_versions_bind(ExternVersions *wanted, const ExternVersions *provided);

/* As in "solver (version 0123456789abcdef), mesher". Newly allocated. */
char *extern_versions_text(const ExternVersions *versions);
