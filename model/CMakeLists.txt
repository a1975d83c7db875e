add_library(model STATIC
    analysis.c
    branch.c
    builder.c
    call.c
    complex.c
    context.c
    coordinates.c
    copula.c
    correlate.c
    dependence.c
    derivative.c
    diagnostic.c
    directions.c
    draw_statement.c
    draws.c
    elaborator.c
    evaluator.c
    expression.c
    extern_call.c
    extern_versions.c
    factors.c
    filter.c
    fit/chebyshev.c
    fit/least_squares.c
    fit/marginal.c
    fit/quantiles.c
    fit/score_fit.c
    fitted.c
    fixed.c
    fixed_sums.c
    flatten.c
    form.c
    formula.c
    generator.c
    grid.c
    index.c
    indices.c
    inputs.c
    interpreter.c
    intrinsics.c
    invariant.c
    join.c
    kink.c
    law.c
    lexer.c
    linear.c
    linear_model.c
    loop.c
    lower.c
    margins.c
    maths.c
    model.c
    operator.c
    ops.c
    pack.c
    parse_expression.c
    parse_extern.c
    parse_statement.c
    points.c
    prelude.c
    problem.c
    program.c
    range.c
    replay.c
    routine.c
    sample_loop.c
    scatter.c
    simplify.c
    sink.c
    sketch.c
    source.c
    span.c
    statement.c
    subtotals.c
    summary.c
    survey.c
    tangent.c
    tilt.c
    transcript.c
    validate.c
    value.c
    variable.c
    variants.c
    weighted_sums.c
)
target_link_libraries(model PUBLIC base)

include(firmware.cmake)

# Boost packages the Sobol tables of Joe and Kuo, inside a C++ class.
find_file(SOBOL_TABLES boost/random/detail/sobol_table.hpp REQUIRED)
file(READ ${SOBOL_TABLES} sobol_text)
foreach(table sobol_a sobol_minit)
    string(REGEX MATCH " ${table}\\[[^{]*{([^}]*)}" _ "${sobol_text}")
    file(CONFIGURE OUTPUT ${table}.inc CONTENT "${CMAKE_MATCH_1}")
endforeach()
target_include_directories(model PRIVATE ${CMAKE_CURRENT_BINARY_DIR})

file(GLOB prelude_parts CONFIGURE_DEPENDS prelude/*.ulam)
set(prelude ${CMAKE_CURRENT_BINARY_DIR}/prelude.ulam)
add_custom_command(
    OUTPUT ${prelude}
    COMMAND ${CMAKE_COMMAND} -E cat ${prelude_parts} > ${prelude}
    DEPENDS ${prelude_parts})
set_source_files_properties(prelude.c PROPERTIES
    OBJECT_DEPENDS ${prelude}
    COMPILE_DEFINITIONS PRELUDE_FILE="${prelude}")
