/* Expressions, by precedence climbing. Forms that languages read differently are refused. */
#include "model/capacity.h"
#include "model/parser.h"

typedef enum {
    BINDS_NOTHING,
    BINDS_OR,
    BINDS_AND,
    BINDS_NOT,
    BINDS_COMPARISON,
    BINDS_BIT_OR,
    BINDS_BIT_AND,
    BINDS_SHIFT,
    BINDS_SUM,
    BINDS_PRODUCT,
    BINDS_SIGN,
    BINDS_POWER,
} Binding;

static const Binding bindings[TOKEN_KIND_COUNT] = {
    [TOKEN_OR] = BINDS_OR,
    [TOKEN_AND] = BINDS_AND,
    [TOKEN_EQ... TOKEN_GE] = BINDS_COMPARISON,
    [TOKEN_BIT_OR] = BINDS_BIT_OR,
    [TOKEN_BIT_AND] = BINDS_BIT_AND,
    [TOKEN_SHIFT_LEFT... TOKEN_SHIFT_RIGHT] = BINDS_SHIFT,
    [TOKEN_PLUS... TOKEN_MINUS] = BINDS_SUM,
    [TOKEN_TIMES... TOKEN_MODULO] = BINDS_PRODUCT,
    [TOKEN_POWER] = BINDS_POWER,
};

bool accept_token(Parser *parser, TokenKind kind) {
    if (parser->token->kind != kind) {
        return false;
    }
    parser->token++;
    return true;
}

void expected(const Parser *parser, const char *wanted) {
    const Token *token = parser->token;
    const char *text = token->place.source->text + token->place.offset;
    if (token->kind == TOKEN_END || (token->kind == TOKEN_NEWLINE && *text != ';')) {
        fault(parser->context, token->place, "expected %s, but the %s ends here", wanted,
              token->kind == TOKEN_END ? "model" : "line");
    }
    const char *hint = token->kind == TOKEN_ASSIGN ? "; to compare, write `==`" : "";
    fault(parser->context, token->place, "expected %s, but found `%.*s`%s", wanted,
          (int)token->length, text, hint);
}

const Token *expect_token(Parser *parser, TokenKind kind, const char *wanted) {
    if (parser->token->kind != kind) {
        expected(parser, wanted);
    }
    return parser->token++;
}

void go_deeper(Parser *parser) {
    if (++parser->nesting > MOST_NESTING) {
        fault(parser->context, parser->token->place, "this is nested more than %d deep",
              MOST_NESTING);
    }
}

uint32_t claim_slot(Context *context, Function *function, const char *name) {
    uint32_t slot = slot_named(function, name);
    if (!slot) {
        slot = function->names.count;
        APPEND(context, function->names, name);
        g_hash_table_insert(function->slots, (void *)name, GUINT_TO_POINTER(slot));
    }
    return slot;
}

uint32_t slot_for(Parser *parser, const char *name) {
    return claim_slot(parser->context, parser->function, name);
}

static Expr *new_expr(Parser *parser, ExprKind kind, const Token *token) {
    Expr *expr = NEW(parser->context, Expr, 1);
    *expr = (Expr){.kind = kind, .place = token->place, .bits = token->bits, .text = token->text};
    return expr;
}

static Expr *with_operand(Parser *parser, Expr *expr, Expr *operand) {
    APPEND(parser->context, expr->operands, operand);
    return expr;
}

/* Line breaks inside brackets mean nothing, so a forgotten one shows only lines later. */
static void expect_closing(Parser *parser, const Token *opening) {
    bool round = opening->kind == TOKEN_OPEN_PAREN;
    if (accept_token(parser, round ? TOKEN_CLOSE_PAREN : TOKEN_CLOSE_BRACKET)) {
        return;
    }
    const char *text = opening->place.source->text;
    const Token *previous = parser->token - 1;
    bool new_line = memchr(text + previous->place.offset, '\n',
                           parser->token->place.offset - previous->place.offset);
    if (new_line || parser->token->kind == TOKEN_END) {
        fault(parser->context, opening->place, "this `%c` is not closed", round ? '(' : '[');
    }
    expected(parser, round ? "an operator or `)`" : "`,` or `]`");
}

static Expr *parse_item(Parser *parser, bool may_be_named) {
    const Token *label = parser->token;
    if (!may_be_named || label[0].kind != TOKEN_NAME || label[1].kind != TOKEN_ASSIGN) {
        return parse_expression(parser);
    }
    parser->token += 2;
    Expr *item = parse_expression(parser);
    item->label = label->text;
    item->label_place = label->place;
    return item;
}

/* From the opening bracket to the closing one. A last comma is allowed. */
static void parse_items(Parser *parser, ExprList *items) {
    const Token *opening = parser->token++;
    bool is_call = opening->kind == TOKEN_OPEN_PAREN;
    while (parser->token->kind != (is_call ? TOKEN_CLOSE_PAREN : TOKEN_CLOSE_BRACKET)) {
        APPEND(parser->context, *items, parse_item(parser, is_call));
        if (!accept_token(parser, TOKEN_COMMA)) {
            break;
        }
    }
    expect_closing(parser, opening);
    if (!is_call && parser->token == opening + 2) {
        fault(parser->context, opening->place, "these brackets are empty");
    }
}

void parse_indices(Parser *parser, ExprList *indices) {
    while (parser->token->kind == TOKEN_OPEN_BRACKET) {
        parse_items(parser, indices);
    }
}

static Expr *parse_name_or_call(Parser *parser) {
    const Token *name = parser->token++;
    if (parser->token->kind == TOKEN_OPEN_PAREN) {
        Expr *call = new_expr(parser, EXPR_CALL, name);
        parse_items(parser, &call->operands);
        return call;
    }
    Expr *expr = new_expr(parser, EXPR_NAME, name);
    expr->slot = slot_for(parser, name->text);
    return expr;
}

static Expr *parse_primary(Parser *parser) {
    const Token *token = parser->token;
    switch (token->kind) {
    case TOKEN_NUMBER:
        return new_expr(parser, EXPR_NUMBER, parser->token++);
    case TOKEN_INTEGER:
        return new_expr(parser, EXPR_INTEGER, parser->token++);
    case TOKEN_STRING:
        return new_expr(parser, EXPR_STRING, parser->token++);
    case TOKEN_NAME:
        return parse_name_or_call(parser);
    case TOKEN_OPEN_BRACKET: {
        Expr *array = new_expr(parser, EXPR_ARRAY, token);
        parse_items(parser, &array->operands);
        return array;
    }
    case TOKEN_OPEN_PAREN: {
        parser->token++;
        Expr *inner = parse_expression(parser);
        expect_closing(parser, token);
        return inner;
    }
    default:
        expected(parser, "a value");
    }
}

static Expr *parse_indexed(Parser *parser) {
    Expr *expr = parse_primary(parser);
    if (parser->token->kind != TOKEN_OPEN_BRACKET) {
        return expr;
    }
    Expr *indexed = with_operand(parser, new_expr(parser, EXPR_INDEX, parser->token), expr);
    parse_indices(parser, &indexed->operands);
    return indexed;
}

static Expr *parse_binding(Parser *parser, Binding weakest);

static Expr *parse_prefixed(Parser *parser, ExprKind kind, Binding binding) {
    Expr *expr = new_expr(parser, kind, parser->token++);
    return with_operand(parser, expr, parse_binding(parser, binding));
}

static Expr *parse_operand(Parser *parser, Binding weakest) {
    Place place = parser->token->place;
    switch (parser->token->kind) {
    case TOKEN_PLUS:
        parser->token++;
        return parse_binding(parser, BINDS_SIGN);
    case TOKEN_MINUS:
        return parse_prefixed(parser, EXPR_NEGATE, BINDS_SIGN);
    case TOKEN_NOT:
        if (weakest > BINDS_NOT) {
            fault(parser->context, place, "put `not` and its condition in parentheses here");
        }
        return parse_prefixed(parser, EXPR_NOT, BINDS_NOT);
    case TOKEN_BANG: {
        Expr *expr = parse_prefixed(parser, EXPR_NOT, BINDS_SIGN);
        if (weakest <= BINDS_COMPARISON && bindings[parser->token->kind] == BINDS_COMPARISON) {
            fault(parser->context, place, "this could mean `!(a < b)` or `(!a) < b`; write one");
        }
        return expr;
    }
    default:
        return parse_indexed(parser);
    }
}

/* Takes operators that bind at least as tightly as `weakest`. */
static Expr *parse_binding(Parser *parser, Binding weakest) {
    go_deeper(parser);
    Expr *left = parse_operand(parser, weakest);
    for (Binding binding; (binding = bindings[parser->token->kind]) >= weakest;) {
        Expr *binary = with_operand(parser, new_expr(parser, EXPR_BINARY, parser->token), left);
        binary->operation = (parser->token++)->kind;
        Binding right = binding == BINDS_POWER ? BINDS_SIGN : binding + 1;
        left = with_operand(parser, binary, parse_binding(parser, right));
        if (binding == BINDS_COMPARISON && bindings[parser->token->kind] == BINDS_COMPARISON) {
            fault(parser->context, parser->token->place,
                  "comparisons cannot be chained; write `a < x and x < b`");
        }
    }
    parser->nesting--;
    return left;
}

Expr *parse_expression(Parser *parser) {
    Expr *condition = parse_binding(parser, BINDS_OR);
    if (parser->token->kind != TOKEN_QUESTION) {
        return condition;
    }
    go_deeper(parser);
    Expr *choice = with_operand(parser, new_expr(parser, EXPR_CHOICE, parser->token++), condition);
    with_operand(parser, choice, parse_expression(parser));
    expect_token(parser, TOKEN_COLON, "`:` and the value to take otherwise");
    with_operand(parser, choice, parse_expression(parser));
    parser->nesting--;
    return choice;
}
