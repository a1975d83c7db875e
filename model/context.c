#include "model/context.h"

#include <string.h>

enum { CHUNK_BYTES = 1 << 15 };

typedef struct {
    void *object;
    GDestroyNotify destroy;
} Owned;

struct Context {
    GArray *owned;
    char *spare;
    size_t spare_bytes;
    Effort effort;
    Diagnostic *diagnostic; /* NULL between passes */
    jmp_buf escape;
};

Context *context_new(void) {
    Context *context = g_new0(Context, 1);
    context->owned = g_array_new(false, false, sizeof(Owned));
    return context;
}

void context_free(Context *context) {
    for (guint i = 0; i < context->owned->len; i++) {
        Owned owned = g_array_index(context->owned, Owned, i);
        owned.destroy(owned.object);
    }
    g_array_unref(context->owned);
    g_free(context);
}

bool context_run(Context *context, void (*pass)(void *), void *argument, Diagnostic *diagnostic) {
    context->diagnostic = diagnostic;
    if (setjmp(context->escape)) {
        context->diagnostic = nullptr;
        return false;
    }
    pass(argument);
    context->diagnostic = nullptr;
    return true;
}

void fault(Context *context, Place place, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    const char *message = adopt(context, g_strdup_vprintf(format, arguments), g_free);
    va_end(arguments);
    *context->diagnostic = diagnostic_at(place, message);
    longjmp(context->escape, 1);
}

void note_work(Context *context, uint64_t work) {
    context->effort.work += work;
}

void spend(Context *context, uint64_t work) {
    note_work(context, work);
    if (context->effort.work > MOST_EFFORT.work && context->diagnostic) {
        fault(context, (Place){},
              "the model is too large: it has too many distributions to fit, or correlations to "
              "match");
    }
}

Effort context_effort(const Context *context) {
    return context->effort;
}

static void count_bytes(Context *context, size_t bytes) {
    context->effort.bytes += bytes;
    note_work(context, bytes);
    if (context->effort.bytes > MOST_EFFORT.bytes && context->diagnostic) {
        fault(context, (Place){},
              "the model is too large: compiling it takes over %d GiB of memory",
              (int)(MOST_EFFORT.bytes >> 30));
    }
}

void *adopt(Context *context, void *object, GDestroyNotify destroy) {
    Owned owned = {object, destroy};
    g_array_append_val(context->owned, owned);
    return object;
}

void *allocate(Context *context, size_t count, size_t size) {
    size_t bytes = (count * size / alignof(max_align_t) + 1) * alignof(max_align_t);
    count_bytes(context, bytes);
    if (bytes > CHUNK_BYTES / 4) {
        return adopt(context, g_malloc0(bytes), g_free);
    }
    if (bytes > context->spare_bytes) {
        context->spare = adopt(context, g_malloc0(CHUNK_BYTES), g_free);
        context->spare_bytes = CHUNK_BYTES;
    }
    context->spare_bytes -= bytes;
    return context->spare + context->spare_bytes;
}

/* A list's capacity is the least power of two that holds its count. */
void *make_room(Context *context, void *items, uint32_t count, size_t size) {
    if (count & (count - 1)) {
        return items;
    }
    void *larger = allocate(context, count ? 2 * (size_t)count : 1, size);
    return count ? memcpy(larger, items, count * size) : larger;
}

const char *format_text(Context *context, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    char *text = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    return adopt(context, text, g_free);
}

GHashTable *new_map(Context *context, GHashFunc hash, GEqualFunc equal) {
    return adopt(context, g_hash_table_new(hash, equal), (GDestroyNotify)g_hash_table_unref);
}
