unit_test(sheet sheet)
