#include "gpu/card.h"

enum {
    OLDEST_CUDA = 10020,
    /* The oldest card that each major version of NVRTC compiles for. */
    OLDEST_FOR_13 = 75,
    OLDEST_FOR_12 = 50,
};

static bool start_driver(Card *card, int *count, GError **error) {
    return driver_load(&card->driver, error) && CARD_CALL(card, "start CUDA", error, cuInit, 0) &&
           CARD_CALL(card, "count the cards", error, cuDeviceGetCount, count);
}

unsigned card_count(void) {
    Card card = {};
    int count = 0;
    return start_driver(&card, &count, nullptr) ? (unsigned)count : 0;
}

/* The MIG instances of a card share its address, and a process sees only the one that it names. */
uint64_t card_identify(unsigned number) {
    Card card = {};
    char address[32] = "";
    if (driver_load(&card.driver, nullptr) &&
        card.driver.cuDeviceGet(&card.handle, (int)number) == 0) {
        card.driver.cuDeviceGetPCIBusId(address, sizeof address, card.handle);
    }
    const char *visible = g_getenv("CUDA_VISIBLE_DEVICES") ?: "";
    uint64_t instance = g_str_has_prefix(visible, "MIG-") ? g_str_hash(visible) : 0;
    return instance << 32 | g_str_hash(address);
}

static bool get_attribute(Card *card, unsigned attribute, int *value, GError **error) {
    return CARD_CALL(card, "query the card", error, cuDeviceGetAttribute, value, attribute,
                     card->handle);
}

static bool describe(Card *card, GError **error) {
    int major = 0;
    int minor = 0;
    int threads = 0;
    bool known = CARD_CALL(card, "query the card", error, cuDeviceGetName, card->name,
                           sizeof card->name - 1, card->handle) &&
                 get_attribute(card, ATTRIBUTE_MAJOR, &major, error) &&
                 get_attribute(card, ATTRIBUTE_MINOR, &minor, error) &&
                 get_attribute(card, ATTRIBUTE_MULTIPROCESSORS, &card->multiprocessors, error) &&
                 get_attribute(card, ATTRIBUTE_THREADS_A_MULTIPROCESSOR, &threads, error);
    card->architecture = 10 * major + minor;
    card->resident_threads = card->multiprocessors * threads;
    return known;
}

static int newest_rtc_for(int architecture) {
    if (architecture >= OLDEST_FOR_13) {
        return INT_MAX;
    }
    return architecture >= OLDEST_FOR_12 ? 12 : 11;
}

/* A driver loads only the cubins of its own major version or an earlier one. */
static bool find_compiler(Card *card, GError **error) {
    int version = 0;
    card->driver.cuDriverGetVersion(&version);
    int major = version / 1000;
    int minor = version % 1000 / 10;
    if (version < OLDEST_CUDA) {
        return error_set(error, ERROR_FAILED,
                         "the NVIDIA driver is too old: it runs CUDA %d.%d, and 10.2 is needed",
                         major, minor);
    }
    int newest = newest_rtc_for(card->architecture);
    bool found = rtc_load(&card->rtc, MIN(major, newest), error);
    if (!found) {
        g_prefix_error(error, "%s is sm_%d and its driver runs CUDA %d.%d, but ", card->name,
                       card->architecture, major, minor);
    }
    return found;
}

bool card_probe(Card *card, int number, GError **error) {
    int count = 0;
    if (!start_driver(card, &count, error)) {
        return false;
    }
    if (number >= count) {
        return error_set(error, ERROR_FAILED, "there is no card %d: the driver sees %d", number,
                         count);
    }
    return CARD_CALL(card, "open the card", error, cuDeviceGet, &card->handle, number) &&
           describe(card, error) && find_compiler(card, error);
}

static bool begin_session(Card *card, GError **error) {
    const char *doing = "open the card";
    bool begun =
        CARD_CALL(card, doing, error, cuDevicePrimaryCtxRetain, &card->context, card->handle) &&
        CARD_CALL(card, doing, error, cuCtxSetCurrent, card->context) &&
        CARD_CALL(card, doing, error, cuStreamCreate, &card->launches, QUEUE_NON_BLOCKING) &&
        CARD_CALL(card, doing, error, cuStreamCreate, &card->signals, QUEUE_NON_BLOCKING);
    for (size_t i = 0; begun && i < LAUNCHES_IN_FLIGHT; i++) {
        begun =
            CARD_CALL(card, doing, error, cuEventCreate, &card->finished[i], EVENT_WITHOUT_TIMING);
    }
    return begun;
}

bool card_enter(Card *card, GError **error) {
    return card->context ? CARD_CALL(card, "use the card", error, cuCtxSetCurrent, card->context)
                         : begin_session(card, error);
}

/* Releasing the last hold on the primary context resets it. */
void card_leave(Card *card) {
    if (card->context) {
        card->driver.cuDevicePrimaryCtxRelease(card->handle);
        card->context = nullptr;
    }
}
