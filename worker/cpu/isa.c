#include "worker/cpu/isa.h"

#include <string.h>

#ifdef __x86_64__
#define X86_HAS(feature) __builtin_cpu_supports(feature)
#else
#define X86_HAS(feature) false
#endif

static bool has_sse2(void) {
    return X86_HAS("sse2");
}

static bool has_avx2(void) {
    return X86_HAS("avx2") && X86_HAS("fma") && X86_HAS("bmi2");
}

static bool has_avx512(void) {
    return has_avx2() && X86_HAS("avx512vl") && X86_HAS("avx512dq") && X86_HAS("avx512bw");
}

static bool has_neon(void) {
#ifdef __aarch64__
    return true;
#else
    return false;
#endif
}

const Isa isas[] = {
    {"avx512", "AVX-512", "x86_64-linux-gnu", "x86-64-v4", 64, .is_present = has_avx512},
    {"avx2", "AVX2", "x86_64-linux-gnu", "x86-64-v3", 32, .is_present = has_avx2},
    {"sse2", "SSE2", "x86_64-linux-gnu", "x86-64", 16, .is_present = has_sse2},
    {"neon", "NEON", "aarch64-linux-gnu", "generic", 16, .is_present = has_neon},
    {},
};

const char *isa_extras(const Isa *isa) {
    if (isa->features) {
        return isa->features;
    }
    /* It reverses the bits of each byte in one instruction. */
    return isa->vector_bytes >= 32 && X86_HAS("gfni") ? "+gfni" : "";
}

const Isa *isa_choose(const char *name, GError **error) {
    g_autoptr(GString) present = g_string_new(nullptr);
    for (const Isa *isa = isas; isa->name; isa++) {
        if (!isa->is_present()) {
            continue;
        }
        if (!name || strcmp(name, isa->name) == 0) {
            return isa;
        }
        g_string_append_printf(present, "%scpu:%s", present->len ? ", " : "", isa->name);
    }
    if (present->len == 0) {
        error_set(error, ERROR_FAILED, "the JIT does not know this kind of processor");
    } else {
        error_set(error, ERROR_BAD_INPUT, "this processor has no `%s`; it can run %s", name,
                  present->str);
    }
    return nullptr;
}
