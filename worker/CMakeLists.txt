add_library(devices STATIC cores.c device.c interpreter.c team.c)
target_link_libraries(devices PUBLIC gpu serial model tally Threads::Threads)
add_subdirectory(browser)
add_subdirectory(cpu)
add_subdirectory(mailbox)
add_subdirectory(mpi)

add_library(worker crew.c runner.c worker.c)
target_link_libraries(worker PUBLIC devices proto)
