add_library(proto
    answer.c
    invitation.c
    job.c
    job_syntax.c
    link.c
    number.c
    param.c
    plan.c
    plan_failure.c
    result.c
    value.c
    wire.c
)
target_link_libraries(proto PUBLIC model tally PkgConfig::jansson PkgConfig::sodium PkgConfig::zmq)
