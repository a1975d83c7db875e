#include "model/prelude.h"

/* The build joins the files of prelude/ into PRELUDE_FILE. */
static const char prelude_text[] = {
#embed PRELUDE_FILE suffix(, 0)
};

typedef struct Declaration {
    const char *start;
    const char *end;
    struct Declaration *namesake; /* an earlier one */
} Declaration;

static GMutex lock; /* guards these and, while anything is unparsed, the module */
static Context *context;
static Module *module;
static GHashTable *unparsed; /* from a name to its last Declaration */

/* A declaration starts at the margin, and its name is the last word before `(` or ` =`. */
static Declaration *note_declaration(const char *line) {
    const char *end = line + strcspn(line, "(=");
    bool is_constant = *end == '=';
    end -= is_constant;
    const char *start = is_constant ? line : (const char *)memrchr(line, ' ', end - line) + 1;
    char *name = memcpy(NEW(context, char, end - start + 1), start, end - start);
    if (is_constant) {
        claim_slot(context, &module->main, name);
    }
    Declaration *declaration = NEW(context, Declaration, 1);
    *declaration = (Declaration){line, .namesake = g_hash_table_lookup(unparsed, name)};
    g_hash_table_insert(unparsed, name, declaration);
    return declaration;
}

static void *list_declarations(void *) {
    context = context_new();
    module = module_new(context);
    unparsed = new_map(context, g_str_hash, g_str_equal);
    claim_slot(context, &module->main, "infinity");
    Declaration *last = &(Declaration){};
    for (const char *line = prelude_text; *line; line = strchr(line, '\n') + 1) {
        if (g_ascii_isalpha(*line)) {
            last->end = line;
            last = note_declaration(line);
        }
    }
    last->end = prelude_text + sizeof prelude_text - 1;
    return &module->main;
}

const Function *prelude_main(void) {
    static GOnce once = G_ONCE_INIT;
    return g_once(&once, list_declarations, nullptr);
}

static void parse_declarations(void *last) {
    const Declaration *declaration = last;
    if (declaration->namesake) {
        parse_declarations(declaration->namesake);
    }
    size_t size = declaration->end - declaration->start;
    Source *source = NEW(context, Source, 1);
    *source = (Source){memcpy(NEW(context, char, size + 1), declaration->start, size), true};
    parse(context, source, module);
}

/* Other threads are reading the slots of `main`, so parsing must add none. */
static gboolean parse_pending(void *name, void *declaration, void *) {
    uint32_t slots = module->main.names.count;
    Diagnostic diagnostic = {};
    if (!context_run(context, parse_declarations, declaration, &diagnostic)) {
        g_error("the prelude's `%s` is broken: %s", (char *)name, diagnostic_format(&diagnostic));
    }
    g_assert(module->main.names.count == slots);
    return true;
}

static GMutexLocker *lock_with(const char *name) {
    prelude_main();
    GMutexLocker *locker = g_mutex_locker_new(&lock);
    Declaration *declaration = g_hash_table_lookup(unparsed, name);
    if (declaration) {
        parse_pending((void *)name, declaration, nullptr);
        g_hash_table_remove(unparsed, name);
    }
    return locker;
}

const Function *prelude_function(const char *name) {
    g_autoptr(GMutexLocker) locker = lock_with(name);
    return g_hash_table_lookup(module->functions, name);
}

const Function *prelude_distribution(const char *name) {
    g_autoptr(GMutexLocker) locker = lock_with(name);
    return g_hash_table_lookup(module->distributions, name);
}

const Expr *prelude_constant(const char *name) {
    g_autoptr(GMutexLocker) locker = lock_with(name);
    uint32_t slot = slot_named(&module->main, name);
    Block definitions = module->main.body;
    for (uint32_t i = 0; i < definitions.count; i++) {
        if (definitions.items[i]->slot == slot) {
            return definitions.items[i]->value;
        }
    }
    return nullptr;
}

const Module *prelude(void) {
    g_autoptr(GMutexLocker) locker = lock_with("");
    g_hash_table_foreach_remove(unparsed, parse_pending, nullptr);
    return module;
}
