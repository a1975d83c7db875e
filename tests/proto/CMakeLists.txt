unit_test(calibration proto devices PkgConfig::gsl)
unit_test(job proto)
unit_test(number proto)
unit_test(plan proto)
