add_library(devices STATIC cores.c cpu/without_llvm.c device.c interpreter.c team.c)
target_link_libraries(devices PUBLIC model tally Threads::Threads)
