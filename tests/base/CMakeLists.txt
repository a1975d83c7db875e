unit_test(bytes base)
unit_test(suggest base)
