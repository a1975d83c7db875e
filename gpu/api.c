#include "gpu/api.h"

#include <dlfcn.h>

/* A toolkit that is not on the loader's path is usually here. */
#define USUAL_TOOLKIT "/usr/local/cuda/lib64/"

static const struct {
    int major;
    const char *file;
} rtc_libraries[] = {
    {13, "libnvrtc.so.13"},
    {12, "libnvrtc.so.12"},
    {11, "libnvrtc.so.11.2"},
    {10, "libnvrtc.so.10.2"},
};

static void *find_function(void *library, const char *name, const char **missing) {
    void *function = dlsym(library, name);
    *missing = function ? *missing : name;
    return function;
}

#define FIND(name, ...) functions->name = find_function(library, #name, &missing);

bool driver_load(Driver *functions, GError **error) {
    void *library = dlopen("libcuda.so.1", RTLD_NOW);
    if (!library) {
        return error_set(error, ERROR_FAILED, "no NVIDIA driver: %s", dlerror());
    }
    const char *missing = nullptr;
    DRIVER_FUNCTIONS(FIND)
    return !missing ||
           error_set(error, ERROR_FAILED, "the NVIDIA driver is too old: it has no %s", missing);
}

static void *open_rtc(int newest_major) {
    void *library = nullptr;
    for (size_t i = 0; !library && i < G_N_ELEMENTS(rtc_libraries); i++) {
        if (rtc_libraries[i].major <= newest_major) {
            g_autofree char *usual = g_strconcat(USUAL_TOOLKIT, rtc_libraries[i].file, nullptr);
            library = dlopen(rtc_libraries[i].file, RTLD_NOW) ?: dlopen(usual, RTLD_NOW);
        }
    }
    return library;
}

bool rtc_load(Rtc *functions, int newest_major, GError **error) {
    void *library = open_rtc(newest_major);
    if (!library) {
        return error_set(error, ERROR_FAILED,
                         "no NVRTC (libnvrtc.so) of CUDA %d or older is installed", newest_major);
    }
    const char *missing = nullptr;
    RTC_CUBIN_FUNCTIONS(FIND)
    missing = nullptr;
    RTC_FUNCTIONS(FIND)
    if (missing) {
        return error_set(error, ERROR_FAILED, "NVRTC is too old: it has no %s", missing);
    }
    functions->nvrtcVersion(&functions->major, &functions->minor);
    return true;
}

bool driver_check(const Driver *driver, unsigned result, const char *doing, GError **error) {
    if (result == 0) {
        return true;
    }
    const char *why = nullptr;
    driver->cuGetErrorString(result, &why);
    return error_set(error, ERROR_FAILED, "cannot %s: %s (CUDA error %u)", doing,
                     why ?: "unknown error", result);
}
