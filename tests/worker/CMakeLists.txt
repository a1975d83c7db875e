add_library(device_testing STATIC compare.c compiled.c random_program.c)
target_link_libraries(device_testing PUBLIC devices model_testing proto)
target_compile_definitions(device_testing PRIVATE SOURCE_ROOT="${PROJECT_SOURCE_DIR}")

unit_test(device device_testing)
if(ULAM_LLVM)
    unit_test(jit device_testing)
    unit_test(models device_testing)
endif()
