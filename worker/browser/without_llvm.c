#include "worker/browser/wasm.h"

json_t *wasm_package(const Program *program [[maybe_unused]], bool fused [[maybe_unused]],
                     GError **error) {
    error_set(error, ERROR_FAILED, "the coordinator was built without LLVM");
    return nullptr;
}
