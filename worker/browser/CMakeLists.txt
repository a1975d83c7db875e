add_library(browser shader.c tab_device.c)
target_link_libraries(browser PUBLIC devices PkgConfig::jansson)
target_sources(browser PRIVATE $<IF:$<BOOL:${ULAM_LLVM}>,wasm.c,without_llvm.c>)
