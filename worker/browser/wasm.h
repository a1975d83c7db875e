/* A program as a browser runs it: a WebAssembly module from the CPU's own back end, and the memory
   that it starts with. */
#pragma once

#include <jansson.h>

#include "model/program.h"

/* The `wasm` of a tab's `load` message. `fused` says that the browser's relaxed multiply-add is. */
json_t *wasm_package(const Program *program, bool fused, GError **error);
