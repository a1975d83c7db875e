#include "dashboard/assets.h"

#include <string.h>

/* assets.inc has an ASSET for each file. */
#define ASSET(name, path, type, file)                                                              \
    __asm__(".pushsection .rodata\n" #name ": .incbin \"" file "\"\n" #name "_end:\n.popsection"); \
    extern const char name[], name##_end[]; // NOLINT(bugprone-macro-parentheses)
#include "assets.inc"
#undef ASSET

static const struct {
    const char *path;
    const char *type;
    const char *start;
    const char *end;
} assets[] = {
#define ASSET(name, path, type, file) {path, type, name, name##_end},
#include "assets.inc"
};

bool asset_send(Exchange *exchange, const char *path) {
    const char *wanted = strcmp(path, "/") == 0 ? "/index.html" : path;
    for (size_t i = 0; i < G_N_ELEMENTS(assets); i++) {
        if (strcmp(assets[i].path, wanted) == 0) {
            g_autoptr(GBytes) bytes =
                g_bytes_new_static(assets[i].start, assets[i].end - assets[i].start);
            exchange_send(exchange, assets[i].type, bytes);
            return true;
        }
    }
    return false;
}
