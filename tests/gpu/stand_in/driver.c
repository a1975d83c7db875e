#include <dlfcn.h>
#include <glib/gstdio.h>
#include <string.h>

#include "gpu/api.h"
#include "tests/gpu/stand_in/grid.h"
#include "tests/gpu/stand_in/stand_in.h"

#define DECLARE(name, ...) unsigned name(__VA_ARGS__);
DRIVER_FUNCTIONS(DECLARE)

enum { MOST_CARDS = 4, MULTIPROCESSORS = 3, BLOCK_THREADS = 5, JUNK = 0xa5 };

struct CUstream_st {
    GThreadPool *pool; /* of one thread, so in order */
    atomic_int waiting;
    atomic_int launches_waiting;
};

struct CUevent_st {
    atomic_int pending;
};

/* It owns what was made in it. */
struct CUctx_st {
    GPtrArray *queues; /* NULL unless it is retained */
    GPtrArray *memory;
    GPtrArray *modules;
    GPtrArray *events;
};

/* One of: a launch, a fill, an event. */
typedef struct {
    Grid grid;
    void *fill;
    size_t fill_bytes;
    unsigned char fill_with;
    CardEvent event;
} Order;

StandIn stand_in = HEALTHY_STAND_IN;
static struct CUctx_st contexts[MOST_CARDS];
static atomic_bool is_poisoned;
static _Thread_local CardContext current;

static void look_for_lasting_fault(void) {
    const char *marker = g_getenv("STAND_IN_FAULT");
    if (marker && g_unlink(marker) == 0) {
        is_poisoned = true;
    }
}

static unsigned injected_fault(const char *function) {
    static GMutex lock;
    if (is_poisoned) {
        return STAND_IN_LAUNCH_FAILED;
    }
    g_mutex_lock(&lock);
    bool fails = g_strcmp0(stand_in.faulty, function) == 0 && stand_in.successes-- <= 0 &&
                 stand_in.failures-- > 0;
    g_mutex_unlock(&lock);
    return fails ? stand_in.error : 0;
}

#define MAY_FAIL()                                                                                 \
    unsigned fault = injected_fault(__func__);                                                     \
    if (fault) {                                                                                   \
        return fault;                                                                              \
    }

#define IN_CONTEXT()                                                                               \
    MAY_FAIL()                                                                                     \
    if (!current || !current->queues) {                                                            \
        return STAND_IN_INVALID_CONTEXT;                                                           \
    }

unsigned cuInit(unsigned flags [[maybe_unused]]) {
    MAY_FAIL()
    return stand_in.cards > 0 ? 0 : STAND_IN_NO_DEVICE;
}

unsigned cuDriverGetVersion(int *version) {
    *version = stand_in.version;
    return 0;
}

unsigned cuGetErrorString(unsigned error, const char **text) {
    static const char *const texts[] = {
        [STAND_IN_OUT_OF_MEMORY] = "out of memory",
        [STAND_IN_NO_DEVICE] = "no CUDA-capable device is detected",
        [STAND_IN_LAUNCH_FAILED] = "unspecified launch failure",
    };
    *text = error < G_N_ELEMENTS(texts) ? texts[error] : nullptr;
    return *text ? 0 : STAND_IN_INVALID_VALUE;
}

unsigned cuDeviceGetCount(int *count) {
    *count = stand_in.cards;
    return 0;
}

unsigned cuDeviceGet(int *card, int number) {
    *card = number;
    return 0;
}

unsigned cuDeviceGetName(char *name, int size, int card) {
    g_snprintf(name, (gulong)size, "Stand-in %d", card);
    return 0;
}

unsigned cuDeviceGetPCIBusId(char *address, int size, int card) {
    g_snprintf(address, (gulong)size, "0000:%02x:00.0", card);
    return 0;
}

unsigned cuDeviceGetAttribute(int *value, unsigned attribute, int card [[maybe_unused]]) {
    const int values[] = {
        [ATTRIBUTE_MULTIPROCESSORS] = MULTIPROCESSORS,
        [ATTRIBUTE_THREADS_A_MULTIPROCESSOR] = BLOCK_THREADS,
        [ATTRIBUTE_MAJOR] = stand_in.architecture / 10,
        [ATTRIBUTE_MINOR] = stand_in.architecture % 10,
    };
    *value = values[attribute];
    return 0;
}

static void free_queue(void *data) {
    CardQueue queue = data;
    g_thread_pool_free(queue->pool, false, true);
    g_free(queue);
}

static void free_memory(void *memory) {
    stand_in.objects--;
    g_free(memory);
}

static void free_module(void *module) {
    stand_in.objects--;
    dlclose(module);
}

unsigned cuDevicePrimaryCtxRetain(CardContext *context, int card) {
    MAY_FAIL()
    g_assert(!contexts[card].queues);
    *context = &contexts[card];
    contexts[card] = (struct CUctx_st){
        .queues = g_ptr_array_new_with_free_func(free_queue),
        .memory = g_ptr_array_new_with_free_func(free_memory),
        .modules = g_ptr_array_new_with_free_func(free_module),
        .events = g_ptr_array_new_with_free_func(g_free),
    };
    return 0;
}

unsigned cuDevicePrimaryCtxRelease(int card) {
    CardContext context = &contexts[card];
    g_ptr_array_unref(context->queues);
    g_ptr_array_unref(context->memory);
    g_ptr_array_unref(context->modules);
    g_ptr_array_unref(context->events);
    *context = (struct CUctx_st){};
    return 0;
}

unsigned cuCtxSetCurrent(CardContext context) {
    current = context;
    return 0;
}

static void drain_queues(void) {
    for (unsigned i = 0; i < current->queues->len; i++) {
        while (((CardQueue)current->queues->pdata[i])->waiting > 0) {
            g_usleep(100);
        }
    }
}

unsigned cuCtxSynchronize(void) {
    IN_CONTEXT()
    drain_queues();
    return 0;
}

unsigned cuModuleLoadData(CardModule *module, const void *image) {
    IN_CONTEXT()
    size_t size = 0;
    memcpy(&size, image, sizeof size);
    g_autofree char *path = nullptr;
    g_close(g_file_open_tmp("ulam-module-XXXXXX", &path, nullptr), nullptr);
    g_file_set_contents(path, (const char *)image + sizeof size, (gssize)size, nullptr);
    *module = dlopen(path, RTLD_NOW);
    g_unlink(path);
    if (!*module) {
        return STAND_IN_INVALID_IMAGE;
    }
    stand_in.objects++;
    g_ptr_array_add(current->modules, *module);
    return 0;
}

unsigned cuModuleGetFunction(CardFunction *function, CardModule module, const char *name) {
    IN_CONTEXT()
    *function = dlsym(module, "run_thread");
    return dlsym(module, name) ? 0 : STAND_IN_INVALID_VALUE;
}

unsigned cuModuleUnload(CardModule module) {
    IN_CONTEXT()
    return g_ptr_array_remove(current->modules, module) ? 0 : STAND_IN_INVALID_HANDLE;
}

unsigned cuOccupancyMaxPotentialBlockSize(int *blocks, int *threads,
                                          CardFunction function [[maybe_unused]],
                                          size_t (*shared_of [[maybe_unused]])(int),
                                          size_t shared [[maybe_unused]], int most_threads) {
    IN_CONTEXT()
    *blocks = MULTIPROCESSORS;
    *threads = MIN(BLOCK_THREADS, most_threads);
    return 0;
}

unsigned cuMemAlloc_v2(CardAddress *address, size_t bytes) {
    IN_CONTEXT()
    if (bytes == 0) {
        return STAND_IN_INVALID_VALUE;
    }
    void *memory = memset(g_malloc(bytes), JUNK, bytes);
    stand_in.objects++;
    g_ptr_array_add(current->memory, memory);
    *address = (CardAddress)memory;
    return 0;
}

unsigned cuMemFree_v2(CardAddress address) {
    IN_CONTEXT()
    drain_queues();
    return g_ptr_array_remove(current->memory, (void *)address) ? 0 : STAND_IN_INVALID_VALUE;
}

unsigned cuMemcpyHtoD_v2(CardAddress to, const void *from, size_t bytes) {
    IN_CONTEXT()
    memcpy((void *)to, from, bytes);
    return 0;
}

unsigned cuMemcpyDtoH_v2(void *to, CardAddress from, size_t bytes) {
    IN_CONTEXT()
    memcpy(to, (const void *)from, bytes);
    return 0;
}

static void carry_out(void *data, void *owner) {
    g_autofree Order *order = data;
    CardQueue queue = owner;
    if (order->event) {
        order->event->pending--;
    } else if (order->fill) {
        memset(order->fill, order->fill_with, order->fill_bytes);
    } else {
        grid_run(&order->grid);
        queue->launches_waiting--;
    }
    queue->waiting--;
}

static unsigned enqueue(CardQueue queue, Order order) {
    queue->waiting++;
    g_thread_pool_push(queue->pool, g_memdup2(&order, sizeof order), nullptr);
    return 0;
}

unsigned cuStreamCreate(CardQueue *queue, unsigned flags [[maybe_unused]]) {
    IN_CONTEXT()
    *queue = g_malloc0(sizeof **queue);
    (*queue)->pool = g_thread_pool_new(carry_out, *queue, 1, true, nullptr);
    g_ptr_array_add(current->queues, *queue);
    return 0;
}

unsigned cuMemsetD8Async(CardAddress address, unsigned char byte, size_t bytes, CardQueue queue) {
    IN_CONTEXT()
    return enqueue(queue, (Order){.fill = (void *)address, .fill_bytes = bytes, .fill_with = byte});
}

unsigned cuEventCreate(CardEvent *event, unsigned flags [[maybe_unused]]) {
    IN_CONTEXT()
    *event = g_malloc0(sizeof **event);
    g_ptr_array_add(current->events, *event);
    return 0;
}

unsigned cuEventRecord(CardEvent event, CardQueue queue) {
    IN_CONTEXT()
    event->pending++;
    return enqueue(queue, (Order){.event = event});
}

unsigned cuEventQuery(CardEvent event) {
    IN_CONTEXT()
    return event->pending > 0 ? DRIVER_NOT_READY : 0;
}

unsigned cuLaunchKernel(CardFunction function, unsigned blocks, unsigned grid_y, unsigned grid_z,
                        unsigned threads, unsigned block_y, unsigned block_z, unsigned shared,
                        CardQueue queue, void **arguments, void **extra) {
    look_for_lasting_fault();
    IN_CONTEXT()
    if (blocks == 0 || threads == 0 || grid_y * grid_z * block_y * block_z != 1 || shared ||
        extra) {
        return STAND_IN_INVALID_VALUE;
    }
    Grid grid = {.run_thread = (RunThread *)function, .blocks = blocks, .block_threads = threads};
    for (size_t i = 0; i < KERNEL_ARGUMENTS; i++) {
        memcpy(&grid.arguments[i], arguments[i], sizeof grid.arguments[i]);
    }
    int queued = ++queue->launches_waiting;
    stand_in.launches++;
    stand_in.most_launches_queued = MAX(stand_in.most_launches_queued, queued);
    return enqueue(queue, (Order){.grid = grid});
}
