add_library(model STATIC
    builder.c
    context.c
    diagnostic.c
    flatten.c
    interpreter.c
    lexer.c
    ops.c
    parse_expression.c
    parse_statement.c
    program.c
    range.c
    simplify.c
    source.c
    span.c
    validate.c)
target_link_libraries(model PUBLIC base)
