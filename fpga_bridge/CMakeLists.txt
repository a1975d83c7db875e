pkg_check_modules(serialport REQUIRED IMPORTED_TARGET libserialport)

add_library(serial STATIC board.c frame.c interpreter_driver.c port.c serial_device.c)
target_link_libraries(serial PUBLIC model tally PRIVATE PkgConfig::serialport)
