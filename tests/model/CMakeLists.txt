add_library(model_testing STATIC random_model.c samples.c)
target_link_libraries(model_testing PUBLIC devices PkgConfig::cmocka)

unit_test(arithmetic model_testing)
unit_test(points model_testing)
unit_test(draws model_testing)
unit_test(faults model_testing)
unit_test(folding model_testing)
unit_test(generator model_testing)
unit_test(language model_testing)
unit_test(lowering model_testing)
unit_test(program model_testing)
unit_test(soft_float model)
target_sources(model_soft_float_test PRIVATE ${PROJECT_SOURCE_DIR}/model/soft_float.c)

pkg_check_modules(mpfr REQUIRED IMPORTED_TARGET mpfr)

add_library(prelude_testing STATIC accuracy.c references.c snippet.c)
target_link_libraries(prelude_testing PUBLIC model PkgConfig::cmocka PkgConfig::gsl PkgConfig::mpfr)

unit_test(arrays prelude_testing)
unit_test(copula prelude_testing)
unit_test(distributions prelude_testing)
unit_test(maths prelude_testing)
