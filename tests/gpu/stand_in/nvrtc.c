/* The cubin is the size of a shared object, and then its bytes. */
#include <glib/gstdio.h>
#include <string.h>

#include "gpu/api.h"
#include "tests/gpu/stand_in/stand_in.h"

#define DECLARE(name, ...) unsigned name(__VA_ARGS__);
RTC_FUNCTIONS(DECLARE)
RTC_CUBIN_FUNCTIONS(DECLARE)

atomic_int stand_in_compilations;

struct _nvrtcProgram { // NOLINT(bugprone-reserved-identifier)
    char *source;
    char *log;
    char *object;
    size_t object_size;
};

unsigned nvrtcVersion(int *major, int *minor) {
    *major = 13;
    *minor = 999; /* keeps its cubins apart from real ones in a cache */
    return 0;
}

unsigned nvrtcCreateProgram(RtcProgram *program, const char *source,
                            const char *name [[maybe_unused]], int header_count [[maybe_unused]],
                            const char *const *headers [[maybe_unused]],
                            const char *const *header_names [[maybe_unused]]) {
    *program = g_malloc0(sizeof **program);
    (*program)->source = g_strdup(source);
    return 0;
}

unsigned nvrtcCompileProgram(RtcProgram program, int option_count [[maybe_unused]],
                             const char *const *options [[maybe_unused]]) {
    stand_in_compilations++;
    g_autofree char *folder = g_dir_make_tmp("ulam-nvrtc-XXXXXX", nullptr);
    g_autofree char *source = g_build_filename(folder, "kernel.cpp", nullptr);
    g_autofree char *object = g_build_filename(folder, "kernel.so", nullptr);
    g_file_set_contents(source, program->source, -1, nullptr);
    char *command[] = {
        HOST_COMPILER,
        "-shared",
        "-fPIC",
        "-nostdlib",
        "-fno-strict-aliasing",
        "-ffp-contract=off",
        "-include",
        HOST_HEADER,
        source,
        "-o",
        object,
        "-lm",
        "-lc",
        nullptr,
    };
    g_spawn_sync(nullptr, command, nullptr, G_SPAWN_SEARCH_PATH, nullptr, nullptr, nullptr,
                 &program->log, nullptr, nullptr);
    bool compiled = g_file_get_contents(object, &program->object, &program->object_size, nullptr);
    g_unlink(source);
    g_unlink(object);
    g_rmdir(folder);
    return !compiled;
}

unsigned nvrtcGetProgramLogSize(RtcProgram program, size_t *size) {
    *size = strlen(program->log) + 1;
    return 0;
}

unsigned nvrtcGetProgramLog(RtcProgram program, char *log) {
    memcpy(log, program->log, strlen(program->log) + 1);
    return 0;
}

unsigned nvrtcGetPTXSize(RtcProgram program [[maybe_unused]], size_t *size) {
    *size = 1;
    return 0;
}

unsigned nvrtcGetPTX(RtcProgram program [[maybe_unused]], char *ptx) {
    *ptx = '\0';
    return 0;
}

unsigned nvrtcGetCUBINSize(RtcProgram program, size_t *size) {
    *size = sizeof(size_t) + program->object_size;
    return 0;
}

unsigned nvrtcGetCUBIN(RtcProgram program, char *cubin) {
    memcpy(cubin, &program->object_size, sizeof(size_t));
    memcpy(cubin + sizeof(size_t), program->object, program->object_size);
    return 0;
}

unsigned nvrtcDestroyProgram(RtcProgram *program) {
    g_free((*program)->source);
    g_free((*program)->log);
    g_free((*program)->object);
    g_clear_pointer(program, g_free);
    return 0;
}
