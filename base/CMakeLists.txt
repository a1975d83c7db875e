add_library(base binning.c bytes.c cholesky.c decode.c error.c outputs.c parallel.c suggest.c)
target_link_libraries(base PUBLIC PkgConfig::glib m)
