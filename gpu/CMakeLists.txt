# CUDA's libraries are loaded at run time, so this builds on a machine that has none of them.
add_library(gpu STATIC
    api.c
    card.c
    card_tally.c
    compile.c
    cuda_device.c
    kernel_source.c
    launch.c)
target_link_libraries(gpu PUBLIC model tally ${CMAKE_DL_LIBS})
