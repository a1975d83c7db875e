add_library(externs STATIC code.c dialect.c extern_device.c externs.c fibres.c process.c provider.c)
target_link_libraries(externs PUBLIC devices)

add_executable(ulam-extern host.c)
target_link_libraries(ulam-extern PRIVATE ${CMAKE_DL_LIBS})
add_dependencies(externs ulam-extern)
