/* `extern solver(a, b[3]) -> (stress, drift)`, and the statement `x, y = solver(...)`. */
#include <math.h>

#include "base/bits.h"
#include "model/parser.h"

#define EXAMPLE "`extern solver(a, b) -> (stress, drift)`"

static uint32_t parse_size(Parser *parser) {
    const Token *size = expect_token(parser, TOKEN_NUMBER, "a size, written as a number");
    double number = double_of_bits(size->bits);
    if (number < 1 || number > MOST_EXTERN_NUMBERS || number != floor(number)) {
        fault(parser->context, size->place, "this size must be a whole number from 1 to %d",
              MOST_EXTERN_NUMBERS);
    }
    return (uint32_t)number;
}

static Shape parse_shape(Parser *parser) {
    Shape shape = {.rows = 1, .columns = 1};
    if (accept_token(parser, TOKEN_OPEN_BRACKET)) {
        shape.rows = parse_size(parser);
        shape.rank = accept_token(parser, TOKEN_COMMA) ? 2 : 1;
        shape.columns = shape.rank == 2 ? parse_size(parser) : 1;
        expect_token(parser, TOKEN_CLOSE_BRACKET, "`]`");
    }
    return shape;
}

/* Adds one name with its shape, and counts its numbers. */
static const Token *parse_port(Parser *parser, ShapeList *shapes, uint32_t *numbers) {
    const Token *name = expect_token(parser, TOKEN_NAME, "a name, as in " EXAMPLE);
    Shape shape = parse_shape(parser);
    APPEND(parser->context, *shapes, shape);
    *numbers += shape.rows * shape.columns;
    if (*numbers > MOST_EXTERN_NUMBERS) {
        fault(parser->context, name->place,
              "an extern may take at most %d numbers, and give as many", MOST_EXTERN_NUMBERS);
    }
    return name;
}

static void parse_arguments(Parser *parser, Function *function, Signature *signature) {
    expect_token(parser, TOKEN_OPEN_PAREN, "`(`");
    do {
        const Token *name =
            parse_port(parser, &signature->arguments, &signature->callee.argument_count);
        if (claim_slot(parser->context, function, name->text) !=
            FIRST_NAMED_SLOT + function->defaults.count) {
            fault(parser->context, name->place, "`%s` is already a parameter", name->text);
        }
        APPEND(parser->context, function->defaults, nullptr);
    } while (accept_token(parser, TOKEN_COMMA));
    expect_token(parser, TOKEN_CLOSE_PAREN, "`,` or `)`");
}

static void parse_results(Parser *parser, Signature *signature) {
    expect_token(parser, TOKEN_MINUS, "`->` and the results, as in " EXAMPLE);
    expect_token(parser, TOKEN_GT, "`->`");
    bool is_list = accept_token(parser, TOKEN_OPEN_PAREN);
    do {
        parse_port(parser, &signature->results, &signature->callee.result_count);
    } while (accept_token(parser, TOKEN_COMMA));
    if (is_list) {
        expect_token(parser, TOKEN_CLOSE_PAREN, "`,` or `)`");
    }
}

void parse_extern(Parser *parser, Function *function) {
    Context *context = parser->context;
    Module *module = parser->module;
    if (!is_extern_name(function->name)) {
        fault(context, function->place,
              "an extern's name may have up to %d ASCII letters, digits and `_`",
              LONGEST_EXTERN_NAME);
    }
    if (module->externs.count == MOST_EXTERNS) {
        fault(context, function->place, "a model may have at most %d externs", MOST_EXTERNS);
    }
    Signature *signature = NEW(context, Signature, 1);
    signature->number = module->externs.count;
    g_strlcpy(signature->callee.name, function->name, sizeof signature->callee.name);
    parse_arguments(parser, function, signature);
    parse_results(parser, signature);
    function->signature = signature;
    APPEND(context, module->externs, function);
}

bool at_unpacking(const Parser *parser) {
    const Token *first = parser->token + (parser->token->kind == TOKEN_OPEN_PAREN);
    return first->kind == TOKEN_NAME && first[1].kind == TOKEN_COMMA;
}

void parse_unpacking(Parser *parser, Stmt *stmt) {
    bool is_bracketed = accept_token(parser, TOKEN_OPEN_PAREN);
    do {
        const Token *name = expect_token(parser, TOKEN_NAME, "a name");
        uint32_t slot = slot_for(parser, name->text);
        if (stmt->assigned.count == MOST_EXTERN_NUMBERS) {
            fault(parser->context, name->place, "no extern has so many results");
        }
        for (uint32_t i = 0; i < stmt->assigned.count; i++) {
            if (stmt->assigned.items[i] == slot) {
                fault(parser->context, name->place, "`%s` is set twice here", name->text);
            }
        }
        APPEND(parser->context, stmt->assigned, slot);
    } while (accept_token(parser, TOKEN_COMMA));
    if (is_bracketed) {
        expect_token(parser, TOKEN_CLOSE_PAREN, "`,` or `)`");
    }
    expect_token(parser, TOKEN_ASSIGN,
                 "`=` and a call of an extern, which alone sets several names");
    stmt->value = parse_expression(parser);
}
