/* A large image makes buffers of tens of megabytes, and faults on small pages then take longer
   than filling them. */
#pragma once

#include <stdint.h>
#include <sys/mman.h>

enum { HUGE_PAGE_BYTES = 1 << 21 };

/* For memory that is about to be filled. It does nothing to a short block. */
static inline void prefer_huge_pages(void *block, size_t size) {
    size_t skipped = -(uintptr_t)block % HUGE_PAGE_BYTES;
    if (size >= skipped + HUGE_PAGE_BYTES) {
        madvise((char *)block + skipped, size - skipped, MADV_HUGEPAGE);
    }
}
