add_library(adapt
    adaptation.c
    bell.c
    branches.c
    clusters.c
    edges.c
    failure_point.c
    mixture.c
    numbers.c
    rare.c
    regions.c
    vegas.c
)
target_link_libraries(adapt PUBLIC base)
