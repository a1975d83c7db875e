pkg_check_modules(serialport REQUIRED IMPORTED_TARGET libserialport)

add_library(serial STATIC
    board.c
    circuit/circuit.c
    circuit/lane.c
    circuit/mapping.c
    circuit/microcode.c
    circuit/netlist.c
    circuit/pipeline.c
    circuit/trace.c
    circuit_driver.c
    design.c
    frame.c
    image.c
    interpreter_driver.c
    port.c
    serial_device.c)
target_link_libraries(serial PUBLIC model tally PRIVATE PkgConfig::serialport)

add_subdirectory(arduino)
