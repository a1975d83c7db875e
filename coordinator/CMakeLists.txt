# It links neither the event loop nor the database.
add_library(scheduler
    scheduler/audit.c
    scheduler/dispatch.c
    scheduler/ending.c
    scheduler/externs.c
    scheduler/lease.c
    scheduler/ledger.c
    scheduler/ranges.c
    scheduler/roster.c
    scheduler/scheduler.c
)
target_link_libraries(scheduler PUBLIC proto)

add_library(coordinator
    clerk.c
    coordinator.c
    departures.c
    entry.c
    gate.c
    invitations.c
    run.c
    steering.c
    store.c
    submission.c
)
target_link_libraries(coordinator PUBLIC scheduler PkgConfig::uv PRIVATE PkgConfig::sqlite)

add_library(http
    http/address.c
    http/api.c
    http/backup.c
    http/certificate.c
    http/exhibits.c
    http/feed.c
    http/guard.c
    http/samples.c
    http/server.c
    http/socket.c
    http/tables.c
    http/views.c
)
target_link_libraries(http PUBLIC coordinator sheet PRIVATE report PkgConfig::crypto PkgConfig::websockets)
