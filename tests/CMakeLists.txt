pkg_check_modules(cmocka REQUIRED IMPORTED_TARGET cmocka)
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/tests/bin)

# unit_test(NAME LIBRARY...) builds and registers NAME_test.c of the calling folder.
function(unit_test name)
    get_filename_component(folder ${CMAKE_CURRENT_SOURCE_DIR} NAME)
    set(target ${folder}_${name}_test)
    add_executable(${target} ${name}_test.c)
    target_link_libraries(${target} PRIVATE PkgConfig::cmocka ${ARGN})
    target_compile_definitions(${target} PRIVATE SOURCE_ROOT="${PROJECT_SOURCE_DIR}")
    add_test(NAME ${folder}/${name} COMMAND ${target})
    # GLib's own allocator would hide leaks and overruns from the sanitizers.
    set_tests_properties(${folder}/${name} PROPERTIES TIMEOUT 600 ENVIRONMENT G_SLICE=always-malloc)
endfunction()

add_subdirectory(base)
add_subdirectory(model)
add_subdirectory(tally)
add_subdirectory(proto)
add_subdirectory(report)
add_subdirectory(cli)
add_subdirectory(worker)
add_subdirectory(gpu)
add_subdirectory(coordinator)
