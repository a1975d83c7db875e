add_executable(write_pi_image EXCLUDE_FROM_ALL write_pi_image.c)
target_link_libraries(write_pi_image PRIVATE proto serial)
set_target_properties(write_pi_image PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR})
add_custom_command(OUTPUT pi_image.inc COMMAND write_pi_image > pi_image.inc DEPENDS write_pi_image)

# The linker leaves the stack 640 bytes of the 8 KiB.
firmware(arduino arduino.elf
    COMPILER avr-gcc -mmcu=atmega2560 -O2 -DF_CPU=16000000UL -DPOLL_INTERVAL=1
        -I${CMAKE_CURRENT_BINARY_DIR} -Wl,--defsym=__DATA_REGION_LENGTH__=7552
    SOURCES firmware/main.c firmware/line.c firmware/meter.c firmware/panel.c ../frame.c
    DEPENDS ${CMAKE_CURRENT_BINARY_DIR}/pi_image.inc)

if(ULAM_TESTS)
    pkg_check_modules(simavr REQUIRED IMPORTED_TARGET simavr)
    add_executable(ulam-arduino-sim simulator.c)
    target_link_libraries(ulam-arduino-sim PRIVATE serial PkgConfig::simavr PkgConfig::jansson)
endif()
