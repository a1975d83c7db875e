unit_test(print cli)
