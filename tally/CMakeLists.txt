add_library(tally
    checkpoint.c
    distribution.c
    estimate.c
    exact_sum.c
    interval.c
    pivot.c
    sensitivity.c
    slabs.c
    tail.c
    tally.c
    tally_encoding.c
    weighted.c
    zoning.c
)
target_link_libraries(tally PUBLIC base PRIVATE PkgConfig::gsl PkgConfig::sodium)
