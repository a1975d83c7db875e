# fuzz_target(NAME ROUNDS LIBRARY...) makes a unit test of so many rounds from NAME.c and, in a
# build with libFuzzer's instrumentation, a fuzzer too.
function(fuzz_target name rounds)
    add_library(${name}_target OBJECT ${name}.c)
    target_link_libraries(${name}_target PUBLIC ${ARGN})
    target_compile_definitions(${name}_target PRIVATE SOURCE_ROOT="${PROJECT_SOURCE_DIR}")

    add_executable(fuzz_${name}_test seeded.c)
    target_link_libraries(fuzz_${name}_test PRIVATE ${name}_target)
    add_test(NAME fuzz/${name} COMMAND fuzz_${name}_test ${rounds})
    set_tests_properties(fuzz/${name} PROPERTIES TIMEOUT 600 ENVIRONMENT G_SLICE=always-malloc)

    if(ULAM_SANITIZE MATCHES fuzzer)
        add_executable(fuzz_${name})
        target_link_libraries(fuzz_${name} PRIVATE ${name}_target)
        target_link_options(fuzz_${name} PRIVATE -fsanitize=fuzzer)
    endif()
endfunction()

fuzz_target(model 1500 model_testing proto)
fuzz_target(program 400 device_testing browser)
fuzz_target(serial 3000 devices proto)
fuzz_target(wire 3000 devices scheduler)
