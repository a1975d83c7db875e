pkg_check_modules(mpfr REQUIRED IMPORTED_TARGET mpfr)

unit_test(checkpoint tally)
unit_test(distribution tally PkgConfig::gsl)
unit_test(estimate tally)
unit_test(exact_sum tally PkgConfig::mpfr)
unit_test(interval tally PkgConfig::gsl PkgConfig::mpfr)
unit_test(tally tally)
