/* A fuzz target. libFuzzer drives it for minutes under `make fuzz`, and seeded.c for a moment
   among the unit tests. It aborts on any fault that it can tell. */
#pragma once

#include <glib.h>
#include <stdint.h>

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

/* Of GBytes: sound inputs to start from. */
GPtrArray *fuzz_seeds(void);

/* A target may have this, for changes that blind ones would seldom find. It changes `data` in
   place and gives the new size. */
size_t LLVMFuzzerCustomMutator(uint8_t *data, size_t size, size_t room, unsigned seed);

/* The driver's blind change, likewise. */
size_t LLVMFuzzerMutate(uint8_t *data, size_t size, size_t room);

static inline GPtrArray *fuzz_seeds_new(void) {
    return g_ptr_array_new_with_free_func((GDestroyNotify)g_bytes_unref);
}
