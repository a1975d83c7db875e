# What the commands share.
add_library(cli
    command.c
    job_file.c
    log.c
    options.c
    print.c
    print_result.c
    progress.c
    result_fields.c
    result_tables.c
    table.c
    text.c
)
target_link_libraries(cli PUBLIC proto)

add_executable(ulam
    backup.c
    check.c
    client.c
    curl.c
    devices.c
    exports.c
    follow.c
    invite.c
    look.c
    main.c
    node.c
    plot.c
    replay.c
    restart.c
    report.c
    report_plots.c
    run.c
    serve.c
    service.c
    state.c
    steer.c
    submit.c
    trial.c
    worker.c
)
set_target_properties(ulam PROPERTIES STATIC_LLVM ON)
target_link_libraries(ulam PRIVATE cli http worker ${CMAKE_DL_LIBS})
target_include_directories(ulam SYSTEM PRIVATE ${curl_INCLUDE_DIRS})
