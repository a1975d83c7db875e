/* What every pass of the compiler shares: memory that is freed all at once, and a way out.

   A fault in the model jumps straight back to context_run(). Nothing leaks, because everything
   that a pass allocates belongs to its context. */
#pragma once

#include <setjmp.h>

#include "model/capacity.h"
#include "model/model.h"

typedef struct {
    const char *text;
    bool low_level; /* whether it may use what docs/prelude.md describes */
} Source;

typedef struct {
    const Source *source; /* NULL for no place in particular */
    uint32_t offset;
} Place;

typedef struct Context Context;

Context *context_new(void);
void context_free(Context *context);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Context, context_free)

/* Calls `pass`. Returns false, with `diagnostic` filled in, if it calls fault(). */
bool context_run(Context *context, void (*pass)(void *), void *argument, Diagnostic *diagnostic);

G_NORETURN void fault(Context *context, Place place, const char *format, ...) G_GNUC_PRINTF(3, 4);

/* Counts work, in the units of Effort. Like allocating, the first faults once the model is too
   large. The second leaves that for later, for code that holds memory of its own. */
void spend(Context *context, uint64_t work);
void note_work(Context *context, uint64_t work);
Effort context_effort(const Context *context);

Diagnostic diagnostic_at(Place place, const char *message);

/* Zeroed. */
void *allocate(Context *context, size_t count, size_t size) __attribute__((returns_nonnull));
#define NEW(context, type, count) ((type *)allocate(context, count, sizeof(type)))

/* Returns `object`, which will be freed with the context. */
void *adopt(Context *context, void *object, GDestroyNotify destroy);

const char *format_text(Context *context, const char *format, ...) G_GNUC_PRINTF(2, 3);
GHashTable *new_map(Context *context, GHashFunc hash, GEqualFunc equal);

/* A growing array in the context's memory. Start it as zeros. Growing moves the items. */
#define LIST(type)                                                                                 \
    struct {                                                                                       \
        typeof(type) *items;                                                                       \
        uint32_t count;                                                                            \
    }

#define APPEND(context, list, ...)                                                                 \
    do {                                                                                           \
        typeof(*(list).items) appended = (__VA_ARGS__);                                            \
        (list).items = make_room(context, (list).items, (list).count, sizeof appended);            \
        (list).items[(list).count++] = appended;                                                   \
    } while (0)

void *make_room(Context *context, void *items, uint32_t count, size_t size);
