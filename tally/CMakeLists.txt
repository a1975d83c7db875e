add_library(tally checkpoint.c estimate.c exact_sum.c interval.c pivot.c tally.c)
target_link_libraries(tally PUBLIC base PRIVATE PkgConfig::gsl PkgConfig::sodium)
