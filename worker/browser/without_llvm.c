#include "worker/browser/wasm.h"

json_t *wasm_package(const Program *program G_GNUC_UNUSED, bool fused G_GNUC_UNUSED,
                     GError **error) {
    error_set(error, ERROR_FAILED, "the coordinator was built without LLVM");
    return NULL;
}
