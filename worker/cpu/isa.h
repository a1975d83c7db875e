/* The instruction sets that the JIT writes for. */
#pragma once

#include "base/error.h"

typedef struct {
    const char *name;  /* as in `--device cpu:NAME` */
    const char *label; /* as people write it */
    const char *triple;
    const char *cpu; /* LLVM's name for the least processor that has it */
    unsigned vector_bytes;
    bool (*is_present)(void);
    const char *features; /* LLVM's, if they do not depend on this processor */
    bool is_wasm;
    bool lacks_fma;
} Isa;

/* The widest first, for every architecture. Ends with an entry that has no name. */
extern const Isa isas[];

/* The one of that name, or for NULL the widest, if this processor has it. */
const Isa *isa_choose(const char *name, GError **error);

/* What this processor has beyond that level, as LLVM's features. */
const char *isa_extras(const Isa *isa);
