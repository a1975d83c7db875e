# firmware(TARGET FILE COMPILER WORD... SOURCES FILE... [DEPENDS FILE...])
#
# Cross-compiles the sources, with the freestanding interpreter, into build/firmware/FILE. Only the
# tests build it unasked, so no other build needs the compiler.
function(firmware target file)
    cmake_parse_arguments(PARSE_ARGV 2 arg "" "" "COMPILER;SOURCES;DEPENDS")
    set(root ${PROJECT_SOURCE_DIR})
    set(output ${PROJECT_BINARY_DIR}/firmware/${file})
    set(sources ${arg_SOURCES} ${root}/model/interpreter.c ${root}/model/soft_float.c)
    set(flags -std=gnu11 -ffreestanding -DINTERPRET_PACKED -DSOFT_FLOAT -I${root}
        -Wall -Wextra -Wshadow $<$<BOOL:${ULAM_WERROR}>:-Werror>)
    add_custom_command(OUTPUT ${output}
        COMMAND ${CMAKE_COMMAND} -E make_directory ${PROJECT_BINARY_DIR}/firmware
        COMMAND ${arg_COMPILER} ${flags} -w -MM -MT ${output} ${sources} > ${output}.d
        COMMAND ${arg_COMPILER} ${flags} -ffunction-sections -Wl,--gc-sections ${sources} -o ${output}
        WORKING_DIRECTORY ${CMAKE_CURRENT_SOURCE_DIR}
        DEPENDS ${sources} ${arg_DEPENDS}
        DEPFILE ${output}.d
        COMMAND_EXPAND_LISTS
        VERBATIM)
    if(ULAM_TESTS)
        set(unasked ALL)
    endif()
    add_custom_target(${target} ${unasked} DEPENDS ${output})
endfunction()
