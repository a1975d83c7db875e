add_library(base bytes.c error.c suggest.c)
target_link_libraries(base PUBLIC PkgConfig::glib m)
