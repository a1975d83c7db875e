unit_test(text report)
