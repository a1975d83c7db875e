/* What Ulam calls of NVIDIA's driver and of NVRTC. Both are loaded at run time, and the build needs
   no CUDA headers. A test holds these declarations against the real ones. */
#pragma once

#include <stddef.h>

#include "base/error.h"

typedef unsigned long long CardAddress;
typedef struct CUctx_st *CardContext;
typedef struct CUmod_st *CardModule;
typedef struct CUfunc_st *CardFunction;
typedef struct CUstream_st *CardQueue; /* a CUDA stream; Ulam has its own use for that word */
typedef struct CUevent_st *CardEvent;
typedef struct _nvrtcProgram *RtcProgram; // NOLINT(bugprone-reserved-identifier)

enum {
    DRIVER_NOT_READY = 600,
    ATTRIBUTE_MULTIPROCESSORS = 16,
    ATTRIBUTE_THREADS_A_MULTIPROCESSOR = 39,
    ATTRIBUTE_MAJOR = 75,
    ATTRIBUTE_MINOR = 76,
    QUEUE_NON_BLOCKING = 1,
    EVENT_WITHOUT_TIMING = 2,
};

/* Each returns 0 or the number of an error. The suffixes are those that cuda.h adds. */
#define DRIVER_FUNCTIONS(F)                                                                        \
    F(cuInit, unsigned)                                                                            \
    F(cuDriverGetVersion, int *)                                                                   \
    F(cuGetErrorString, unsigned, const char **)                                                   \
    F(cuDeviceGetCount, int *)                                                                     \
    F(cuDeviceGet, int *, int)                                                                     \
    F(cuDeviceGetName, char *, int, int)                                                           \
    F(cuDeviceGetPCIBusId, char *, int, int)                                                       \
    F(cuDeviceGetAttribute, int *, unsigned, int)                                                  \
    F(cuDevicePrimaryCtxRetain, CardContext *, int)                                                \
    F(cuDevicePrimaryCtxRelease, int)                                                              \
    F(cuCtxSetCurrent, CardContext)                                                                \
    F(cuCtxSynchronize, void)                                                                      \
    F(cuModuleLoadData, CardModule *, const void *)                                                \
    F(cuModuleGetFunction, CardFunction *, CardModule, const char *)                               \
    F(cuModuleUnload, CardModule)                                                                  \
    F(cuOccupancyMaxPotentialBlockSize, int *, int *, CardFunction, size_t (*)(int), size_t, int)  \
    F(cuMemAlloc_v2, CardAddress *, size_t)                                                        \
    F(cuMemFree_v2, CardAddress)                                                                   \
    F(cuMemcpyHtoD_v2, CardAddress, const void *, size_t)                                          \
    F(cuMemcpyDtoH_v2, void *, CardAddress, size_t)                                                \
    F(cuMemsetD8Async, CardAddress, unsigned char, size_t, CardQueue)                              \
    F(cuStreamCreate, CardQueue *, unsigned)                                                       \
    F(cuEventCreate, CardEvent *, unsigned)                                                        \
    F(cuEventRecord, CardEvent, CardQueue)                                                         \
    F(cuEventQuery, CardEvent)                                                                     \
    F(cuLaunchKernel, CardFunction, unsigned, unsigned, unsigned, unsigned, unsigned, unsigned,    \
      unsigned, CardQueue, void **, void **)

#define RTC_FUNCTIONS(F)                                                                           \
    F(nvrtcVersion, int *, int *)                                                                  \
    F(nvrtcCreateProgram, RtcProgram *, const char *, const char *, int, const char *const *,      \
      const char *const *)                                                                         \
    F(nvrtcCompileProgram, RtcProgram, int, const char *const *)                                   \
    F(nvrtcGetProgramLogSize, RtcProgram, size_t *)                                                \
    F(nvrtcGetProgramLog, RtcProgram, char *)                                                      \
    F(nvrtcGetPTXSize, RtcProgram, size_t *)                                                       \
    F(nvrtcGetPTX, RtcProgram, char *)                                                             \
    F(nvrtcDestroyProgram, RtcProgram *)

/* NVRTC has these from 11.1 on. Before that it gives only PTX, which the driver compiles. */
#define RTC_CUBIN_FUNCTIONS(F)                                                                     \
    F(nvrtcGetCUBINSize, RtcProgram, size_t *)                                                     \
    F(nvrtcGetCUBIN, RtcProgram, char *)

#define AS_FIELD(name, ...) unsigned (*name)(__VA_ARGS__); // NOLINT(bugprone-macro-parentheses)

typedef struct {
    DRIVER_FUNCTIONS(AS_FIELD)
} Driver;

typedef struct {
    RTC_FUNCTIONS(AS_FIELD)
    RTC_CUBIN_FUNCTIONS(AS_FIELD)
    int major;
    int minor;
} Rtc;

/* The libraries stay loaded for good. */
bool driver_load(Driver *functions, GError **error);

/* The newest NVRTC whose major version is at most `newest_major`. */
bool rtc_load(Rtc *functions, int newest_major, GError **error);

/* Returns whether `result` is a success. If not, the error reads "cannot DOING: why". */
bool driver_check(const Driver *driver, unsigned result, const char *doing, GError **error);
