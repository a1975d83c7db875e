add_library(proto
    job.c
    job_syntax.c
    number.c
    param.c
    plan.c
    plan_failure.c
    result.c
    value.c
)
target_link_libraries(proto PUBLIC model tally PkgConfig::jansson)
