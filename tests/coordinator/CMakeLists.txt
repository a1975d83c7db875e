add_library(simulation STATIC sim_events.c sim_job.c sim_worker.c simulation.c)
target_link_libraries(simulation PUBLIC scheduler)

unit_test(histories simulation)
unit_test(scheduler simulation)
unit_test(ledger coordinator devices)

add_executable(faulty_worker faulty_worker.c)
target_link_libraries(faulty_worker PRIVATE worker)
