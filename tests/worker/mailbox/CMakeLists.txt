unit_test(device device_testing)
target_sources(mailbox_device_test PRIVATE simulated_chip.c)
target_compile_definitions(mailbox_device_test PRIVATE FIRMWARE_FOLDER="${PROJECT_BINARY_DIR}/firmware")
add_dependencies(mailbox_device_test riscv-core)

# Compiled, and never run.
set(epiphany ${PROJECT_SOURCE_DIR}/worker/mailbox/epiphany)
add_library(epiphany_check OBJECT ${epiphany}/ehal_transport.c ${epiphany}/start.c)
target_include_directories(epiphany_check PRIVATE stand_in)
target_link_libraries(epiphany_check PRIVATE base)
