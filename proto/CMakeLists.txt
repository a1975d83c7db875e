add_library(proto
    answer.c
    fields.c
    figures.c
    fitting.c
    histogram.c
    image.c
    invitation.c
    job.c
    job_syntax.c
    link.c
    number.c
    param.c
    plan.c
    plan_encoding.c
    plan_failure.c
    result.c
    self_test.c
    stopping.c
    summaries.c
    sweep.c
    tolerance.c
    value.c
    warnings.c
    wire.c
)
target_link_libraries(proto PUBLIC model tally PkgConfig::jansson PkgConfig::sodium PkgConfig::zmq)
target_link_libraries(proto PRIVATE PkgConfig::png)
