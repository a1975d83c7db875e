/* The cache has a fixed number of files, so it needs no cleaning: a kernel's hash picks its file,
   and a newcomer replaces what is there. A file holds a seal and the image. The seal is a hash of
   both the request and the image, so another kernel's file and a damaged one are alike a miss. */
#include "gpu/compile.h"

#include <string.h>

enum { SEAL_BYTES = 64, CACHE_NAME_DIGITS = 2 };

#define ROUNDING_OPTIONS "--fmad=false", "--ftz=false", "--prec-div=true", "--prec-sqrt=true"

void compilation_clear(Compilation *compilation) {
    g_clear_pointer(&compilation->image, g_bytes_unref);
    g_clear_pointer(&compilation->ptx, g_free);
    g_clear_pointer(&compilation->log, g_free);
}

/* Text comes with its final zero. */
static GBytes *fetch(RtcProgram program, unsigned (*get_size)(RtcProgram, size_t *),
                     unsigned (*get)(RtcProgram, char *)) {
    size_t size = 0;
    get_size(program, &size);
    char *data = g_malloc0(size + 1);
    get(program, data);
    return g_bytes_new_take(data, size);
}

static char *text_of(GBytes *bytes) {
    g_autoptr(GBytes) owned = bytes;
    return g_strdup(g_bytes_get_data(owned, nullptr) ?: "");
}

bool compile_kernel(const Rtc *rtc, const char *source, int architecture, Compilation *compilation,
                    GError **error) {
    bool makes_cubin = rtc->nvrtcGetCUBIN != nullptr;
    g_autofree char *target =
        g_strdup_printf("--gpu-architecture=%s_%d", makes_cubin ? "sm" : "compute", architecture);
    const char *options[] = {target, ROUNDING_OPTIONS, "-w", "--ptxas-options=-v"};
    int option_count = (int)G_N_ELEMENTS(options) - !makes_cubin;

    RtcProgram program = nullptr;
    if (rtc->nvrtcCreateProgram(&program, source, "kernel.cu", 0, nullptr, nullptr) != 0) {
        return error_set(error, ERROR_FAILED, "NVRTC has no memory for the program");
    }
    bool compiled = rtc->nvrtcCompileProgram(program, option_count, options) == 0;
    compilation->log =
        text_of(fetch(program, rtc->nvrtcGetProgramLogSize, rtc->nvrtcGetProgramLog));
    if (compiled) {
        GBytes *ptx = fetch(program, rtc->nvrtcGetPTXSize, rtc->nvrtcGetPTX);
        compilation->image = makes_cubin
                                 ? fetch(program, rtc->nvrtcGetCUBINSize, rtc->nvrtcGetCUBIN)
                                 : g_bytes_ref(ptx);
        compilation->ptx = text_of(ptx);
    }
    rtc->nvrtcDestroyProgram(&program);
    return compiled ||
           error_set(error, ERROR_FAILED,
                     "NVRTC %d.%d cannot compile the program for sm_%d: %.400s", rtc->major,
                     rtc->minor, architecture, g_strchomp(compilation->log));
}

static char *hash_request(const Rtc *rtc, const char *source, int architecture) {
    g_autofree char *options = g_strjoin(" ", ROUNDING_OPTIONS, nullptr);
    g_autofree char *request = g_strdup_printf("%d.%d sm_%d %s\n%s", rtc->major, rtc->minor,
                                               architecture, options, source);
    return g_compute_checksum_for_string(G_CHECKSUM_SHA256, request, -1);
}

static char *seal_of(const char *request, GBytes *image) {
    g_autoptr(GBytes) key = g_bytes_new_static(request, strlen(request));
    return g_compute_hmac_for_bytes(G_CHECKSUM_SHA256, key, image);
}

static GBytes *read_cache(const char *path, const char *request) {
    g_autofree char *contents = nullptr;
    size_t size = 0;
    if (!g_file_get_contents(path, &contents, &size, nullptr) || size <= SEAL_BYTES) {
        return nullptr;
    }
    g_autoptr(GBytes) image = g_bytes_new(contents + SEAL_BYTES, size - SEAL_BYTES);
    g_autofree char *seal = seal_of(request, image);
    return memcmp(seal, contents, SEAL_BYTES) == 0 ? g_steal_pointer(&image) : nullptr;
}

/* A cache that cannot be written costs only time. */
static void write_cache(const char *path, const char *request, GBytes *image) {
    g_autofree char *folder = g_path_get_dirname(path);
    g_autofree char *seal = seal_of(request, image);
    g_autoptr(GString) contents = g_string_new(seal);
    g_string_append_len(contents, g_bytes_get_data(image, nullptr),
                        (gssize)g_bytes_get_size(image));
    g_mkdir_with_parents(folder, 0700);
    g_file_set_contents(path, contents->str, (gssize)contents->len, nullptr);
}

GBytes *cached_image(const Rtc *rtc, const char *source, int architecture, GError **error) {
    g_autofree char *request = hash_request(rtc, source, architecture);
    g_autofree char *name = g_strndup(request, CACHE_NAME_DIGITS);
    g_autofree char *path = g_build_filename(g_get_user_cache_dir(), "ulam", "cuda", name, nullptr);
    GBytes *image = read_cache(path, request);
    g_auto(Compilation) compilation = {};
    if (!image && compile_kernel(rtc, source, architecture, &compilation, error)) {
        image = g_bytes_ref(compilation.image);
        write_cache(path, request, image);
    }
    return image;
}
