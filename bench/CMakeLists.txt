set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bench)

add_executable(swarm swarm.c)
target_link_libraries(swarm PRIVATE devices proto)

add_executable(streams streams.c)
target_link_libraries(streams PRIVATE model)
