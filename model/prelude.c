#include "model/prelude.h"

/* The build joins the files of prelude/ into PRELUDE_FILE. */
static const char prelude_text[] = {
#embed PRELUDE_FILE suffix(, 0)
};

static const Source source = {prelude_text, .low_level = true};
static Context *context;
static Module *module;

static void parse_prelude(void *unused [[maybe_unused]]) {
    module = module_new(context);
    parse(context, &source, module);
}

static void *load_prelude(void *unused [[maybe_unused]]) {
    context = context_new();
    Diagnostic diagnostic = {};
    if (!context_run(context, parse_prelude, nullptr, &diagnostic)) {
        g_error("the prelude is broken: %s", diagnostic_format(&diagnostic));
    }
    return module;
}

const Module *prelude(void) {
    static GOnce once = G_ONCE_INIT;
    return g_once(&once, load_prelude, nullptr);
}
