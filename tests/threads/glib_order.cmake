# Included by a build with ThreadSanitizer, before any other target.
add_library(glib_order OBJECT ${CMAKE_CURRENT_LIST_DIR}/glib_order.c)
target_link_libraries(glib_order PRIVATE PkgConfig::glib)
link_libraries($<TARGET_OBJECTS:glib_order> PkgConfig::glib)

file(STRINGS ${CMAKE_CURRENT_LIST_DIR}/glib_order.c wrappers REGEX __wrap_)
list(TRANSFORM wrappers REPLACE ".*__wrap_([a-z_]+).*" "LINKER:--wrap=\\1")
add_link_options(${wrappers})
