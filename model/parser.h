/* What the two halves of the parser share. */
#pragma once

#include "model/ast.h"

typedef struct {
    Context *context;
    const Token *token;
    Module *module;
    Function *function;
    int nesting;
    int blocks; /* how many are open in this function, */
    int loops;  /* and how many of them are loops */
} Parser;

bool accept_token(Parser *parser, TokenKind kind);
const Token *expect_token(Parser *parser, TokenKind kind, const char *wanted);
G_NORETURN void expected(const Parser *parser, const char *wanted);

/* Bounds the parser's recursion. Undo it with `parser->nesting--`. */
void go_deeper(Parser *parser);

uint32_t slot_for(Parser *parser, const char *name);

Expr *parse_expression(Parser *parser);

/* Adds the indices of any `[i]`, `[i, j]` or `[i][j]` that comes next. */
void parse_indices(Parser *parser, ExprList *indices);

/* What follows the name in an `extern` line. */
void parse_extern(Parser *parser, Function *function);

/* Whether a statement such as `x, y = solver(a)` starts here. */
bool at_unpacking(const Parser *parser);
void parse_unpacking(Parser *parser, Stmt *stmt);
