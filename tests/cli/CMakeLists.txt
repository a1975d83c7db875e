unit_test(text cli)
