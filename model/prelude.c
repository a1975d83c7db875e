#include "model/prelude.h"

/* The build joins the files of prelude/ into PRELUDE_FILE. */
__asm__(".pushsection .rodata\n"
        "prelude_text: .incbin \"" PRELUDE_FILE "\"\n"
        ".byte 0\n"
        ".popsection");
extern const char prelude_text[] __attribute__((visibility("hidden")));

static const Source source = {prelude_text, .low_level = true};
static Context *context;
static Module *module;

static void parse_prelude(void *unused G_GNUC_UNUSED) {
    module = module_new(context);
    parse(context, &source, module);
}

static void *load_prelude(void *unused G_GNUC_UNUSED) {
    context = context_new();
    Diagnostic diagnostic = {0};
    if (!context_run(context, parse_prelude, NULL, &diagnostic)) {
        g_error("the prelude is broken: %s", diagnostic_format(&diagnostic));
    }
    return module;
}

const Module *prelude(void) {
    static GOnce once = G_ONCE_INIT;
    return g_once(&once, load_prelude, NULL);
}
