#include "dashboard/assets.h"

#include <string.h>

static const struct {
    const char *path;
    const char *type;
    const unsigned char *bytes;
    size_t size;
} assets[] = {
#include "assets.inc"
};

bool asset_send(Exchange *exchange, const char *path) {
    const char *wanted = strcmp(path, "/") == 0 ? "/index.html" : path;
    for (size_t i = 0; i < G_N_ELEMENTS(assets); i++) {
        if (strcmp(assets[i].path, wanted) == 0) {
            g_autoptr(GBytes) bytes = g_bytes_new_static(assets[i].bytes, assets[i].size);
            exchange_send(exchange, assets[i].type, bytes);
            return true;
        }
    }
    return false;
}
