/* Any error of the driver ends the session with the card. The run is then tried once more in a new
   session, which has the whole of the card's memory again; kernels keep their images for that.
   After some faults the driver gives this process no new session, and the device is lost. */
#include "gpu/cuda_device.h"

#include "gpu/compile.h"
#include "gpu/kernel_source.h"
#include "gpu/launch.h"

typedef struct {
    Device device;
    Card card;
    uint64_t session; /* counts those that have ended */
} Cuda;

typedef struct {
    const Program *program;
    GBytes *image;
    Installed installed;
    uint64_t session; /* in which it was installed */
} CudaKernel;

static Device *open_cuda(const DeviceOptions *options, GError **error) {
    guint64 number = 0;
    if (options->argument &&
        !g_ascii_string_to_unsigned(options->argument, 10, 0, INT_MAX, &number, nullptr)) {
        error_set(error, ERROR_BAD_INPUT, "`cuda:%s` must end in the number of a card, from 0",
                  options->argument);
        return nullptr;
    }
    Card card = {};
    if (!card_probe(&card, (int)number, error)) {
        return nullptr;
    }
    Cuda *cuda = g_new0(Cuda, 1);
    cuda->card = card;
    cuda->device = (Device){
        .type = &cuda_device,
        .description = g_strdup_printf("%s, sm_%d, %d multiprocessors, NVRTC %d.%d", card.name,
                                       card.architecture, card.multiprocessors, card.rtc.major,
                                       card.rtc.minor),
        .granule = (uint32_t)card.resident_threads,
    };
    return &cuda->device;
}

static Kernel *load(Device *device, const Program *program, GError **error) {
    const Card *card = &((Cuda *)device)->card;
    g_autofree char *source = kernel_source(program);
    GBytes *image = cached_image(&card->rtc, source, card->architecture, error);
    if (!image) {
        return nullptr;
    }
    CudaKernel *kernel = g_new(CudaKernel, 1);
    *kernel = (CudaKernel){.program = program, .image = image};
    return (Kernel *)kernel;
}

static bool is_installed(const Cuda *cuda, const CudaKernel *kernel) {
    return kernel->installed.module && kernel->session == cuda->session;
}

static bool make_ready(Cuda *cuda, CudaKernel *kernel, GError **error) {
    if (!card_enter(&cuda->card, error)) {
        return false;
    }
    if (is_installed(cuda, kernel)) {
        return true;
    }
    kernel->installed = (Installed){};
    kernel->session = cuda->session;
    return install(&cuda->card, kernel->program, kernel->image, &kernel->installed, error);
}

static void end_session(Cuda *cuda) {
    card_leave(&cuda->card);
    cuda->session++;
}

/* A try that fails has not touched the tally. */
static bool try_run(Cuda *cuda, CudaKernel *kernel, Work work, Tally *tally,
                    const atomic_bool *cancel, GError **error) {
    GError *cause = nullptr;
    if (make_ready(cuda, kernel, &cause) &&
        launch_work(&cuda->card, kernel->program, &kernel->installed, work, tally, cancel,
                    &cause)) {
        return true;
    }
    if (cause->code != ERROR_CANCELLED) {
        end_session(cuda);
    }
    g_propagate_error(error, cause);
    return false;
}

static bool run(Device *device, Kernel *loaded, Work work, Tally *tally, const atomic_bool *cancel,
                GError **error) {
    Cuda *cuda = (Cuda *)device;
    CudaKernel *kernel = (CudaKernel *)loaded;
    if (try_run(cuda, kernel, work, tally, cancel, nullptr)) {
        return true;
    }
    if (card_enter(&cuda->card, error)) {
        return try_run(cuda, kernel, work, tally, cancel, error);
    }
    end_session(cuda);
    if (device->when_lost) {
        device->when_lost(device->owner);
    }
    return false;
}

static void unload(Device *device, Kernel *loaded) {
    Cuda *cuda = (Cuda *)device;
    CudaKernel *kernel = (CudaKernel *)loaded;
    if (is_installed(cuda, kernel) && card_enter(&cuda->card, nullptr)) {
        uninstall(&cuda->card, &kernel->installed);
    }
    g_bytes_unref(kernel->image);
    g_free(kernel);
}

static void close_cuda(Device *device) {
    Cuda *cuda = (Cuda *)device;
    card_leave(&cuda->card);
    g_free(device->description);
    g_free(cuda);
}

const DeviceType cuda_device = {
    .kind = "cuda",
    .count = card_count,
    .identify = card_identify,
    .open = open_cuda,
    .load = load,
    .run = run,
    .unload = unload,
    .close = close_cuda,
};
