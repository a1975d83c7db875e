unit_test(job proto)
unit_test(number proto)
