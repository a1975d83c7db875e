add_library(device_testing STATIC compare.c random_program.c)
target_link_libraries(device_testing PUBLIC devices PkgConfig::cmocka)

unit_test(device device_testing)
if(ULAM_LLVM)
    unit_test(jit device_testing)
endif()
