set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bench)

add_executable(swarm swarm.c)
target_link_libraries(swarm PRIVATE devices proto)

add_executable(streams streams.c)
target_link_libraries(streams PRIVATE model)

add_executable(extern_loop extern_loop.c)
target_link_libraries(extern_loop PRIVATE ${CMAKE_DL_LIBS})
add_library(example_solver MODULE ${PROJECT_SOURCE_DIR}/examples/extern/solver.c)
target_include_directories(example_solver PRIVATE ${PROJECT_SOURCE_DIR}/worker/extern)
