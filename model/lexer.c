#include "model/lexer.h"

#include <math.h>
#include <string.h>

#include "base/bits.h"

typedef struct {
    Context *context;
    const Source *source;
    const char *next;
    int brackets; /* how many are open */
    LIST(Token) tokens;
} Lexer;

typedef struct {
    const char *text;
    TokenKind kind;
} Spelling;

static const Spelling keywords[] = {
    {"and", TOKEN_AND},     {"or", TOKEN_OR},         {"not", TOKEN_NOT},
    {"if", TOKEN_IF},       {"else", TOKEN_ELSE},     {"for", TOKEN_FOR},
    {"in", TOKEN_IN},       {"while", TOKEN_WHILE},   {"continue", TOKEN_CONTINUE},
    {"break", TOKEN_BREAK}, {"return", TOKEN_RETURN}, {"output", TOKEN_OUTPUT},
    {"fn", TOKEN_FN},
};

/* Longer spellings come first. The last rows are what word processors and PDFs put in. */
static const Spelling symbols[] = {
    {"**", TOKEN_POWER},       {"&&", TOKEN_AND},
    {"||", TOKEN_OR},          {"==", TOKEN_EQ},
    {"!=", TOKEN_NE},          {"<=", TOKEN_LE},
    {">=", TOKEN_GE},          {"<<", TOKEN_SHIFT_LEFT},
    {">>", TOKEN_SHIFT_RIGHT}, {"..", TOKEN_DOTS},
    {"(", TOKEN_OPEN_PAREN},   {")", TOKEN_CLOSE_PAREN},
    {"[", TOKEN_OPEN_BRACKET}, {"{", TOKEN_OPEN_BRACE},
    {"}", TOKEN_CLOSE_BRACE},  {"]", TOKEN_CLOSE_BRACKET},
    {",", TOKEN_COMMA},        {";", TOKEN_NEWLINE},
    {"=", TOKEN_ASSIGN},       {"~", TOKEN_TILDE},
    {"?", TOKEN_QUESTION},     {":", TOKEN_COLON},
    {"!", TOKEN_BANG},         {"<", TOKEN_LT},
    {">", TOKEN_GT},           {"|", TOKEN_BIT_OR},
    {"&", TOKEN_BIT_AND},      {"+", TOKEN_PLUS},
    {"-", TOKEN_MINUS},        {"*", TOKEN_TIMES},
    {"/", TOKEN_DIVIDE},       {"%", TOKEN_MODULO},
    {"^", TOKEN_POWER},        {"−", TOKEN_MINUS},
    {"–", TOKEN_MINUS},        {"×", TOKEN_TIMES},
    {"·", TOKEN_TIMES},        {"⋅", TOKEN_TIMES},
    {"∗", TOKEN_TIMES},        {"÷", TOKEN_DIVIDE},
    {"≤", TOKEN_LE},           {"≥", TOKEN_GE},
    {"≠", TOKEN_NE},           {"∼", TOKEN_TILDE},
    {"˜", TOKEN_TILDE},        {"‐", TOKEN_MINUS},
    {"‑", TOKEN_MINUS},
};

static Place here(const Lexer *lexer) {
    return (Place){lexer->source, (uint32_t)(lexer->next - lexer->source->text)};
}

static bool starts_name(gunichar character) {
    /* A raised letter, as in xⁿ, is an exponent rather than part of the name. */
    bool raised = g_unichar_type(character) == G_UNICODE_MODIFIER_LETTER && character < 0x2090;
    return character == '_' || (g_unichar_isalpha(character) && !raised);
}

static bool continues_name(gunichar character) {
    bool subscript_digit = character >= 0x2080 && character <= 0x2089;
    return starts_name(character) || g_unichar_isdigit(character) || g_unichar_ismark(character) ||
           subscript_digit;
}

static const char *end_of_name(const char *text) {
    while (g_ascii_isalpha(*text) || continues_name(g_utf8_get_char(text))) {
        text = g_utf8_next_char(text);
    }
    return text;
}

static const char *normalized(Context *context, const char *text, size_t length) {
    char *name = memcpy(NEW(context, char, length + 1), text, length);
    if (g_str_is_ascii(name)) {
        return name;
    }
    return adopt(context, g_utf8_normalize(name, -1, G_NORMALIZE_NFKC), g_free);
}

static TokenKind kind_of_word(const char *word) {
    for (size_t i = 0; i < G_N_ELEMENTS(keywords); i++) {
        if (*word == *keywords[i].text && strcmp(word, keywords[i].text) == 0) {
            return keywords[i].kind;
        }
    }
    return TOKEN_NAME;
}

const char *normal_name(Context *context, const char *text) {
    if (!g_utf8_validate(text, -1, nullptr) || !starts_name(g_utf8_get_char(text)) ||
        *end_of_name(text)) {
        return nullptr;
    }
    const char *name = normalized(context, text, strlen(text));
    return kind_of_word(name) == TOKEN_NAME ? name : nullptr;
}

static void read_word(Lexer *lexer, Token *token) {
    const char *start = lexer->next;
    lexer->next = end_of_name(start);
    if (lexer->next - start > LONGEST_NAME_BYTES) {
        fault(lexer->context, token->place, "this name is longer than the limit of %d bytes",
              LONGEST_NAME_BYTES);
    }
    token->text = normalized(lexer->context, start, (size_t)(lexer->next - start));
    token->kind = kind_of_word(token->text);
}

static const char *after_digits(const char *text) {
    return text + strspn(text, "0123456789");
}

static size_t sign_length(const char *text) {
    for (const Spelling *symbol = symbols; symbol < symbols + G_N_ELEMENTS(symbols); symbol++) {
        bool is_sign = symbol->kind == TOKEN_MINUS || symbol->kind == TOKEN_PLUS;
        if (is_sign && g_str_has_prefix(text, symbol->text)) {
            return strlen(symbol->text);
        }
    }
    return 0;
}

static double read_decimal(Lexer *lexer, const Token *token) {
    const char *start = lexer->next;
    const char *end = after_digits(start);
    if (end[0] == '.' && end[1] != '.') {
        end = after_digits(end + 1);
    }
    GString *digits = g_string_new_len(start, end - start);
    bool is_zero = strspn(digits->str, "0.") == digits->len;
    if (g_ascii_tolower(*end) == 'e' && g_ascii_isdigit(end[1 + sign_length(end + 1)])) {
        const char *exponent = end + 1 + sign_length(end + 1);
        g_string_append(digits, exponent == end + 1 || end[1] == '+' ? "e" : "e-");
        end = after_digits(exponent);
        g_string_append_len(digits, exponent, end - exponent);
    }
    double number = g_ascii_strtod(digits->str, nullptr);
    g_string_free(digits, true);
    if (isinf(number) || (number == 0 && !is_zero)) {
        fault(lexer->context, token->place, "this number is too %s; the range is 5e-324 to 1.8e308",
              number == 0 ? "small" : "large");
    }
    lexer->next = end;
    return number;
}

static void read_hexadecimal(Lexer *lexer, Token *token) {
    char *end = nullptr;
    token->kind = TOKEN_INTEGER;
    token->bits = g_ascii_strtoull(lexer->next, &end, 16);
    if (*end == 'p' || (end[0] == '.' && end[1] != '.')) {
        token->kind = TOKEN_NUMBER;
        token->bits = bits_of_double(g_ascii_strtod(lexer->next, &end));
    }
    lexer->next = end;
}

static void read_number(Lexer *lexer, Token *token) {
    if (lexer->source->low_level && g_str_has_prefix(lexer->next, "0x")) {
        read_hexadecimal(lexer, token);
        return;
    }
    token->kind = TOKEN_NUMBER;
    token->bits = bits_of_double(read_decimal(lexer, token));
    if (starts_name(g_utf8_get_char(lexer->next))) {
        fault(lexer->context, here(lexer),
              "a number runs into a name; to multiply them, put `*` between them");
    }
}

static void read_string(Lexer *lexer, Token *token) {
    size_t length = strcspn(++lexer->next, "\"\n");
    if (lexer->next[length] != '"') {
        fault(lexer->context, token->place, "this string is not closed");
    }
    token->kind = TOKEN_STRING;
    token->text = memcpy(NEW(lexer->context, char, length + 1), lexer->next, length);
    lexer->next += length + 1;
}

static G_NORETURN void refuse_character(const Lexer *lexer) {
    gunichar character = g_utf8_get_char(lexer->next);
    const char *hint = "";
    if (g_unichar_type(character) == G_UNICODE_OTHER_NUMBER) {
        hint = "; write a power as `x^2` and a fraction as `1/2`";
    } else if (character == '"' || character == '\'') {
        hint = "; a model has only numbers and names, without quotes";
    } else if (character == '.') {
        hint = "; a name has only letters, digits and `_`";
    }
    if (!g_unichar_isgraph(character)) {
        fault(lexer->context, here(lexer), "unexpected character U+%04X", character);
    }
    int length = (int)(g_utf8_next_char(lexer->next) - lexer->next);
    fault(lexer->context, here(lexer), "unexpected `%.*s`%s", length, lexer->next, hint);
}

static void read_symbol(Lexer *lexer, Token *token) {
    if (g_str_has_prefix(lexer->next, "//")) {
        fault(lexer->context, token->place,
              "there is no `//`; start a comment with `#`, or divide with `floor(a / b)`");
    }
    const Spelling *symbol = symbols;
    while (*lexer->next != *symbol->text || !g_str_has_prefix(lexer->next, symbol->text)) {
        if (++symbol == symbols + G_N_ELEMENTS(symbols)) {
            refuse_character(lexer);
        }
    }
    token->kind = symbol->kind;
    lexer->next += strlen(symbol->text);
    if (token->kind >= TOKEN_PLUS && lexer->next[0] == '=' && lexer->next[1] != '=') {
        token->update = token->kind;
        token->kind = TOKEN_UPDATE;
        lexer->next++;
    }
    bool on_bits = token->kind >= TOKEN_BIT_OR && token->kind <= TOKEN_SHIFT_RIGHT;
    if (on_bits && !lexer->source->low_level) {
        fault(lexer->context, token->place, "there is no `%s`; join conditions with `and` or `or`",
              symbol->text);
    }
}

static bool is_line_break(char character) {
    return character == '\n' || character == '\r';
}

static void skip_blanks(Lexer *lexer) {
    for (;;) {
        if (*lexer->next == '#') {
            lexer->next += strcspn(lexer->next, "\r\n");
        }
        gunichar character = g_utf8_get_char(lexer->next);
        /* Some PDFs use the soft hyphen for a minus sign, so that one is not passed over. */
        bool invisible = character > 0xAD && g_unichar_type(character) == G_UNICODE_FORMAT;
        if (is_line_break(*lexer->next) ? lexer->brackets == 0
                                        : !g_unichar_isspace(character) && !invisible) {
            return;
        }
        lexer->next = g_utf8_next_char(lexer->next);
    }
}

static Token read_token(Lexer *lexer) {
    skip_blanks(lexer);
    Token token = {.kind = TOKEN_END, .place = here(lexer)};
    const char *start = lexer->next;
    if (is_line_break(*start)) {
        token.kind = TOKEN_NEWLINE;
        lexer->next++;
    } else if (g_ascii_isdigit(start[*start == '.'])) {
        read_number(lexer, &token);
    } else if (starts_name(g_utf8_get_char(start))) {
        read_word(lexer, &token);
    } else if (*start == '"' && lexer->source->low_level) {
        read_string(lexer, &token);
    } else if (*start) {
        read_symbol(lexer, &token);
    }
    token.length = (uint32_t)(lexer->next - start);
    return token;
}

static TokenKind last_kind(const Lexer *lexer) {
    uint32_t count = lexer->tokens.count;
    return count ? lexer->tokens.items[count - 1].kind : TOKEN_NEWLINE;
}

static void add_token(Lexer *lexer, Token token) {
    TokenKind last = last_kind(lexer);
    if (token.kind == TOKEN_NEWLINE && (last == TOKEN_NEWLINE || last >= TOKEN_FIRST_JOINER)) {
        return;
    }
    bool joins = token.kind >= TOKEN_FIRST_JOINER || token.kind == TOKEN_OPEN_BRACE;
    if (joins && last == TOKEN_NEWLINE && lexer->tokens.count > 0) {
        Token *line_end = &lexer->tokens.items[lexer->tokens.count - 1];
        if (lexer->source->text[line_end->place.offset] != ';' || token.kind == TOKEN_ELSE) {
            *line_end = token;
            return;
        }
    }
    APPEND(lexer->context, lexer->tokens, token);
}

const Token *tokenize(Context *context, const Source *source) {
    Lexer lexer = {.context = context, .source = source, .next = source->text};
    for (;;) {
        Token token = read_token(&lexer);
        if (token.kind == TOKEN_OPEN_PAREN || token.kind == TOKEN_OPEN_BRACKET) {
            lexer.brackets++;
        } else if (token.kind == TOKEN_CLOSE_PAREN || token.kind == TOKEN_CLOSE_BRACKET) {
            lexer.brackets--;
        }
        add_token(&lexer, token);
        if (token.kind == TOKEN_END) {
            return lexer.tokens.items;
        }
    }
}
