/* From a kernel's source to what the driver loads, through NVRTC. */
#pragma once

#include "gpu/api.h"

typedef struct {
    GBytes *image; /* a cubin, or the PTX if NVRTC is too old to make one */
    char *ptx;
    char *log; /* with the assembler's count of registers and spills */
} Compilation;

void compilation_clear(Compilation *compilation);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Compilation, compilation_clear)

/* `architecture` is 90 for sm_90. */
bool compile_kernel(const Rtc *rtc, const char *source, int architecture, Compilation *compilation,
                    GError **error);

/* The image alone, from the user's cache folder if it was compiled before. */
GBytes *cached_image(const Rtc *rtc, const char *source, int architecture, GError **error);
