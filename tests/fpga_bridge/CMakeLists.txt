unit_test(frame serial)
unit_test(serial device_testing util)
