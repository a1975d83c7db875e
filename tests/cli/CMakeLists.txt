unit_test(print cli)
unit_test(text cli)
