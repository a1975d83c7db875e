# What the commands share.
add_library(cli
    command.c
    job_file.c
    log.c
    menu.c
    options.c
    print.c
    print_result.c
    progress.c
)
target_link_libraries(cli PUBLIC report sheet)

# The commands that both programs have.
add_library(computing OBJECT
    exports.c
    node.c
    restart.c
    run.c
    service.c
    state.c
    watch.c
    worker.c
)
target_link_libraries(computing PUBLIC cli dashboard worker)

add_executable(ulam
    autoscale.c
    backup.c
    bench.c
    bench_measure.c
    check.c
    child.c
    client.c
    cluster.c
    cluster_slurm.c
    cluster_ssh.c
    curl.c
    dashboard.c
    devices.c
    follow.c
    fpga.c
    fpga_build.c
    fpga_sim.c
    invite.c
    look.c
    machine_local.c
    main.c
    replay.c
    replay_samples.c
    serve.c
    slurm.c
    steer.c
    submit.c
    trial.c
)
target_link_libraries(ulam PRIVATE computing externs ${CMAKE_DL_LIBS})
target_include_directories(ulam SYSTEM PRIVATE ${curl_INCLUDE_DIRS})
set(programs ulam)

if(ULAM_MPI)
    add_executable(ulam-mpi main_mpi.c)
    target_link_libraries(ulam-mpi PRIVATE computing mpi_device)
    list(APPEND programs ulam-mpi)
endif()

set_target_properties(${programs} PROPERTIES STATIC_LLVM ON)
add_custom_target(programs DEPENDS ${programs})
