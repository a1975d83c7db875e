# CUDA's libraries are loaded at run time, so this builds on a machine that has none of them.
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS kernel.cu)
file(READ kernel.cu hex HEX)
string(REGEX REPLACE "(..)" "0x\\1," bytes "${hex}")
file(CONFIGURE OUTPUT kernel_text.c CONTENT "const char kernel_text[] = {${bytes} 0};\n")

add_library(gpu STATIC
    api.c
    card.c
    card_tally.c
    compile.c
    cuda_device.c
    kernel_source.c
    launch.c
    ${CMAKE_CURRENT_BINARY_DIR}/kernel_text.c)
target_link_libraries(gpu PUBLIC model tally ${CMAKE_DL_LIBS})
