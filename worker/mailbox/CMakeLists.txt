set(ULAM_ESDK "" CACHE PATH "The Epiphany SDK, for the e-hal transport (never run)")

set(core_sources ${CMAKE_CURRENT_SOURCE_DIR}/core.c ${PROJECT_SOURCE_DIR}/model/interpreter.c)
add_library(mailbox_core STATIC ${core_sources})
target_compile_definitions(mailbox_core PRIVATE INTERPRET_PACKED)
if(ULAM_SANITIZE MATCHES thread)
    # ThreadSanitizer cannot follow fences, and need not: a core is a process of its own.
    target_compile_options(mailbox_core PRIVATE $<$<C_COMPILER_ID:GNU>:-Wno-tsan>)
endif()
target_link_libraries(mailbox_core PRIVATE m)

target_sources(devices PRIVATE
    foreman.c hosted.c mailbox_device.c postbox.c process_transport.c qemu_transport.c)
target_link_libraries(devices PUBLIC mailbox_core)

firmware(riscv-core riscv-core.bin
    COMPILER clang-19 --target=riscv32 -march=rv32imc -Os -Wframe-larger-than=256
        -nostdlib -fuse-ld=lld-19 -Wl,--oformat=binary -T ${CMAKE_CURRENT_SOURCE_DIR}/riscv/core.ld
    SOURCES core.c riscv/start.c
    DEPENDS riscv/core.ld)

if(ULAM_ESDK)
    target_sources(devices PRIVATE epiphany/ehal_transport.c)
    target_compile_definitions(devices PRIVATE WITH_EHAL)
    target_include_directories(devices SYSTEM PRIVATE ${ULAM_ESDK}/tools/host/include)
    target_link_directories(devices PUBLIC ${ULAM_ESDK}/tools/host/lib)
    target_link_libraries(devices PUBLIC e-hal e-loader)
    firmware(epiphany-core epiphany-core.elf
        COMPILER ${ULAM_ESDK}/tools/e-gnu/bin/e-gcc -Os -T ${ULAM_ESDK}/bsps/current/internal.ldf
        SOURCES core.c epiphany/start.c)
endif()
