/* Text to tokens. Line breaks that cannot end a statement are dropped here. */
#pragma once

#include "model/context.h"

typedef enum {
    TOKEN_END,
    TOKEN_NEWLINE, /* or a semicolon */
    TOKEN_NUMBER,
    TOKEN_INTEGER, /* hexadecimal; low-level only, like a string */
    TOKEN_STRING,
    TOKEN_NAME,
    TOKEN_OPEN_PAREN,
    TOKEN_CLOSE_PAREN,
    TOKEN_OPEN_BRACKET,
    TOKEN_CLOSE_BRACKET,
    TOKEN_OPEN_BRACE,
    TOKEN_CLOSE_BRACE,
    TOKEN_COMMA,
    TOKEN_NOT,
    TOKEN_BANG,
    TOKEN_IF,
    TOKEN_FOR,
    TOKEN_IN,
    TOKEN_WHILE,
    TOKEN_BREAK,
    TOKEN_CONTINUE,
    TOKEN_FN,
    TOKEN_RETURN,
    TOKEN_OUTPUT,

    /* No statement starts or ends with one of these, so a line break beside it means nothing. */
    TOKEN_FIRST_JOINER,
    TOKEN_ELSE = TOKEN_FIRST_JOINER,
    TOKEN_ASSIGN,
    TOKEN_UPDATE, /* += and the like */
    TOKEN_TILDE,
    TOKEN_DOTS,
    TOKEN_QUESTION,
    TOKEN_COLON,
    TOKEN_OR,
    TOKEN_AND,
    TOKEN_EQ,
    TOKEN_NE,
    TOKEN_LT,
    TOKEN_LE,
    TOKEN_GT,
    TOKEN_GE,
    TOKEN_BIT_OR,
    TOKEN_BIT_AND,
    TOKEN_SHIFT_LEFT,
    TOKEN_SHIFT_RIGHT,
    TOKEN_PLUS,
    TOKEN_MINUS,
    TOKEN_TIMES,
    TOKEN_DIVIDE,
    TOKEN_MODULO,
    TOKEN_POWER,
    TOKEN_KIND_COUNT,
} TokenKind;

typedef struct {
    TokenKind kind;
    TokenKind update; /* the operator of a TOKEN_UPDATE */
    Place place;
    uint32_t length;
    uint64_t bits;    /* of a number or an integer */
    const char *text; /* of a name or a string */
} Token;

/* The last token is TOKEN_END. */
const Token *tokenize(Context *context, const Source *source);

/* The one spelling of a name that can be typed in several ways, such as µ and μ. NULL if the
   text is not a name. */
const char *normal_name(Context *context, const char *text);
