/* Statements and declarations. Notes on each statement what it may set and where it may jump. */
#include <string.h>

#include "base/suggest.h"
#include "model/parser.h"

enum { LOOP_JUMPS = 1 << SLOT_CONTINUED | 1 << SLOT_BROKE };

static Stmt *parse_statement(Parser *parser);

static Stmt *new_stmt(Parser *parser, StmtKind kind, Place place) {
    Stmt *stmt = NEW(parser->context, Stmt, 1);
    stmt->kind = kind;
    stmt->place = place;
    return stmt;
}

static bool at_word(const Parser *parser, const char *word) {
    return parser->token->kind == TOKEN_NAME && strcmp(parser->token->text, word) == 0;
}

static void end_statement(Parser *parser) {
    TokenKind kind = parser->token->kind;
    bool after_block = parser->token[-1].kind == TOKEN_CLOSE_BRACE;
    if (kind == TOKEN_COMMA && parser->token[-1].kind == TOKEN_NUMBER) {
        fault(parser->context, parser->token->place,
              "a number has no comma; write 0.5 for a half, and 1000 for a thousand");
    }
    if (at_word(parser, "given")) {
        fault(parser->context, parser->token->place,
              "`given` follows an output, as in `output y = x given x > 0`");
    }
    if (!accept_token(parser, TOKEN_NEWLINE) && kind != TOKEN_END && kind != TOKEN_CLOSE_BRACE &&
        !after_block) {
        expected(parser, "an operator or the end of the line");
    }
}

static Block parse_block(Parser *parser) {
    Place opening = expect_token(parser, TOKEN_OPEN_BRACE, "`{`")->place;
    go_deeper(parser);
    parser->blocks++;
    accept_token(parser, TOKEN_NEWLINE);
    Block block = {};
    while (!accept_token(parser, TOKEN_CLOSE_BRACE)) {
        if (parser->token->kind == TOKEN_END) {
            fault(parser->context, opening, "this `{` is not closed");
        }
        APPEND(parser->context, block, parse_statement(parser));
        end_statement(parser);
    }
    parser->blocks--;
    parser->nesting--;
    return block;
}

static void note_assigned(Parser *parser, Stmt *outer, GHashTable *seen, uint32_t slot) {
    if (g_hash_table_add(seen, GUINT_TO_POINTER(slot))) {
        APPEND(parser->context, outer->assigned, slot);
    }
}

static void note_block(Parser *parser, Stmt *outer, GHashTable *seen, Block block) {
    for (uint32_t i = 0; i < block.count; i++) {
        const Stmt *inner = block.items[i];
        outer->jumps |= inner->jumps;
        if (inner->kind == STMT_ASSIGN || inner->kind == STMT_DRAW || inner->kind == STMT_JUMP) {
            note_assigned(parser, outer, seen, inner->slot);
        }
        if (inner->kind == STMT_JUMP && inner->value) {
            note_assigned(parser, outer, seen, SLOT_RESULT);
        }
        for (uint32_t j = 0; j < inner->assigned.count; j++) {
            note_assigned(parser, outer, seen, inner->assigned.items[j]);
        }
    }
}

static Stmt *with_effects_noted(Parser *parser, Stmt *stmt) {
    g_autoptr(GHashTable) seen = g_hash_table_new(nullptr, nullptr);
    if (stmt->kind != STMT_IF) {
        /* A loop keeps its own flags to itself. */
        g_hash_table_add(seen, GUINT_TO_POINTER(SLOT_CONTINUED));
        g_hash_table_add(seen, GUINT_TO_POINTER(SLOT_BROKE));
    }
    if (stmt->kind == STMT_FOR) {
        note_assigned(parser, stmt, seen, stmt->slot);
    }
    note_block(parser, stmt, seen, stmt->body);
    note_block(parser, stmt, seen, stmt->otherwise);
    if (stmt->kind != STMT_IF) {
        stmt->body_jumps = stmt->jumps;
        stmt->jumps &= ~LOOP_JUMPS;
    }
    return stmt;
}

static Stmt *parse_if(Parser *parser) {
    Stmt *stmt = new_stmt(parser, STMT_IF, (parser->token++)->place);
    stmt->value = parse_expression(parser);
    stmt->body = parse_block(parser);
    if (accept_token(parser, TOKEN_ELSE)) {
        if (parser->token->kind == TOKEN_IF) {
            go_deeper(parser);
            APPEND(parser->context, stmt->otherwise, parse_if(parser));
            parser->nesting--;
        } else {
            stmt->otherwise = parse_block(parser);
        }
    }
    return with_effects_noted(parser, stmt);
}

static Stmt *with_loop_body(Parser *parser, Stmt *loop) {
    parser->loops++;
    loop->body = parse_block(parser);
    parser->loops--;
    return with_effects_noted(parser, loop);
}

static Stmt *parse_for(Parser *parser) {
    Stmt *loop = new_stmt(parser, STMT_FOR, (parser->token++)->place);
    const Token *counter = expect_token(parser, TOKEN_NAME, "a counter, as in `for i in 1..10 {`");
    loop->slot = slot_for(parser, counter->text);
    expect_token(parser, TOKEN_IN, "`in`, as in `for i in 1..10 {`");
    APPEND(parser->context, loop->indices, parse_expression(parser));
    expect_token(parser, TOKEN_DOTS, "`..`, as in `for i in 1..10 {`");
    APPEND(parser->context, loop->indices, parse_expression(parser));
    return with_loop_body(parser, loop);
}

static Stmt *parse_while(Parser *parser) {
    Stmt *loop = new_stmt(parser, STMT_WHILE, (parser->token++)->place);
    loop->value = parse_expression(parser);
    return with_loop_body(parser, loop);
}

static Stmt *new_jump(Parser *parser, uint32_t flag) {
    Stmt *jump = new_stmt(parser, STMT_JUMP, (parser->token++)->place);
    jump->slot = flag;
    jump->jumps = 1U << flag;
    if (flag == SLOT_RETURNED) {
        jump->value = parse_expression(parser);
    }
    return jump;
}

static Stmt *parse_jump(Parser *parser, uint32_t flag) {
    bool returns = flag == SLOT_RETURNED;
    if (returns ? parser->function == &parser->module->main : parser->loops == 0) {
        fault(parser->context, parser->token->place, "`%s` belongs inside a %s",
              parser->token->text, returns ? "function" : "loop");
    }
    return new_jump(parser, flag);
}

static bool is_given(const Token *token) {
    return token->kind == TOKEN_NAME && strcmp(token->text, "given") == 0;
}

/* `given` is no keyword, so at the start of a line it may also be a variable that is being set. */
static Expr *parse_given(Parser *parser) {
    const Token *word = parser->token + (parser->token->kind == TOKEN_NEWLINE);
    if (!is_given(word)) {
        return nullptr;
    }
    TokenKind next = word[1].kind;
    bool is_set = next == TOKEN_ASSIGN || next == TOKEN_UPDATE || next == TOKEN_TILDE ||
                  next == TOKEN_OPEN_BRACKET;
    if (is_set && word != parser->token) {
        return nullptr;
    }
    parser->token = word + 1;
    return parse_expression(parser);
}

static Stmt *parse_output(Parser *parser) {
    if (parser->blocks > 0) {
        fault(parser->context, parser->token->place,
              "`output` cannot stand inside braces; set a variable here and output it afterwards");
    }
    parser->token++;
    if (parser->token->kind != TOKEN_NAME) {
        expected(parser, "a name, as in `output price = ...`");
    }
    const Token *name = parser->token;
    Stmt *stmt = new_stmt(parser, STMT_OUTPUT, name->place);
    stmt->slot = slot_for(parser, name->text);
    /* `output x` is short for `output x = x`. */
    if (name[1].kind != TOKEN_NEWLINE && name[1].kind != TOKEN_END && !is_given(&name[1])) {
        parser->token++;
        expect_token(parser, TOKEN_ASSIGN, "`=`, as in `output price = ...`");
    }
    stmt->value = parse_expression(parser);
    stmt->given = parse_given(parser);
    return stmt;
}

static G_NORETURN void refuse_statement(const Parser *parser, const Token *name) {
    static const char *const keywords[] = {"output", "for", "while", "if", "else", "fn", "return"};
    Suggestion suggestion = {.typed = name->text};
    for (size_t i = 0; i < G_N_ELEMENTS(keywords); i++) {
        suggestion_offer(&suggestion, keywords[i]);
    }
    if (suggestion.nearest && parser->token->kind <= TOKEN_OPEN_BRACE) {
        fault(parser->context, name->place, "`%s` starts no statement; did you mean `%s`?",
              name->text, suggestion.nearest);
    }
    bool in_function = parser->function != &parser->module->main;
    expected(parser, in_function ? "`=` or `~` (a function gives its result with `return`)"
                                 : "`=` to set a variable or `~` to draw it");
}

static Stmt *parse_assignment(Parser *parser) {
    const Token *name = expect_token(parser, TOKEN_NAME, "a statement");
    Stmt *stmt = new_stmt(parser, STMT_ASSIGN, name->place);
    stmt->slot = slot_for(parser, name->text);
    parse_indices(parser, &stmt->indices);
    const Token *sign = parser->token;
    if (sign->kind != TOKEN_ASSIGN && sign->kind != TOKEN_UPDATE && sign->kind != TOKEN_TILDE) {
        refuse_statement(parser, name);
    }
    parser->token++;
    stmt->update = sign->update;
    stmt->value = parse_expression(parser);
    if (sign->kind == TOKEN_TILDE) {
        stmt->kind = STMT_DRAW;
        if (stmt->value->kind != EXPR_CALL) {
            fault(parser->context, stmt->value->place,
                  "`~` takes one distribution, as in `x ~ normal(mean=0, sd=1)`");
        }
    }
    return stmt;
}

static Stmt *parse_call(Parser *parser) {
    Stmt *stmt = new_stmt(parser, STMT_CALL, parser->token->place);
    stmt->value = parse_expression(parser);
    if (parser->token->kind == TOKEN_ASSIGN || parser->token->kind == TOKEN_OPEN_BRACE) {
        fault(parser->context, stmt->place,
              "define a function as `fn f(x) = ...`, and set an element as `a[i] = ...`");
    }
    return stmt;
}

/* The word is no keyword, so a variable may have it as its name. */
static bool at_extern(const Parser *parser) {
    return at_word(parser, "extern") && parser->token[1].kind == TOKEN_NAME;
}

static Stmt *parse_statement(Parser *parser) {
    if (at_extern(parser)) {
        fault(parser->context, parser->token->place, "declare externs outside any braces");
    }
    if (at_unpacking(parser)) {
        Stmt *stmt = new_stmt(parser, STMT_UNPACK, parser->token->place);
        parse_unpacking(parser, stmt);
        return stmt;
    }
    switch (parser->token->kind) {
    case TOKEN_IF:
        return parse_if(parser);
    case TOKEN_FOR:
        return parse_for(parser);
    case TOKEN_WHILE:
        return parse_while(parser);
    case TOKEN_BREAK:
        return parse_jump(parser, SLOT_BROKE);
    case TOKEN_CONTINUE:
        return parse_jump(parser, SLOT_CONTINUED);
    case TOKEN_RETURN:
        return parse_jump(parser, SLOT_RETURNED);
    case TOKEN_OUTPUT:
        return parse_output(parser);
    case TOKEN_FN:
        fault(parser->context, parser->token->place, "define functions outside any braces");
    default:
        if (parser->token->kind == TOKEN_NAME && parser->token[1].kind == TOKEN_OPEN_PAREN) {
            return parse_call(parser);
        }
        return parse_assignment(parser);
    }
}

static void start_function(Context *context, Function *function) {
    function->slots = new_map(context, g_str_hash, g_str_equal);
    for (int slot = 0; slot < FIRST_NAMED_SLOT; slot++) {
        APPEND(context, function->names, "the result");
    }
}

static void parse_parameters(Parser *parser, Function *function) {
    expect_token(parser, TOKEN_OPEN_PAREN, "`(`");
    for (const Token *start = parser->token; !accept_token(parser, TOKEN_CLOSE_PAREN);) {
        if (parser->token > start) {
            expect_token(parser, TOKEN_COMMA, "`,` or `)`");
        }
        const Token *name = expect_token(parser, TOKEN_NAME, "the name of a parameter");
        if (slot_for(parser, name->text) != FIRST_NAMED_SLOT + function->defaults.count) {
            fault(parser->context, name->place, "`%s` is already a parameter", name->text);
        }
        if (function->kind == FUNCTION_DISTRIBUTION && accept_token(parser, TOKEN_OPEN_BRACKET)) {
            expect_token(parser, TOKEN_CLOSE_BRACKET, "`]`");
            function->takes_vector = true;
        }
        /* A default is read in the model's scope, not the function's. */
        parser->function = &parser->module->main;
        APPEND(parser->context, function->defaults,
               accept_token(parser, TOKEN_ASSIGN) ? parse_expression(parser) : nullptr);
        parser->function = function;
    }
}

static Function *name_function(Parser *parser, FunctionKind kind) {
    const Token *name = expect_token(parser, TOKEN_NAME, "the function's name");
    Function *function = NEW(parser->context, Function, 1);
    *function = (Function){.kind = kind, .name = name->text, .place = name->place};
    start_function(parser->context, function);

    Module *module = parser->module;
    GHashTable *table = kind == FUNCTION_DISTRIBUTION ? module->distributions : module->functions;
    function->rival = g_hash_table_lookup(table, name->text);
    if (function->rival && kind != FUNCTION_DISTRIBUTION) {
        fault(parser->context, name->place, "the function `%s` is already defined", name->text);
    }
    g_hash_table_insert(table, (void *)name->text, function);
    return function;
}

static Function *parse_function(Parser *parser, FunctionKind kind) {
    Function *function = name_function(parser, kind);
    parser->function = function;
    parse_parameters(parser, function);
    if (parser->token->kind == TOKEN_ASSIGN) {
        APPEND(parser->context, function->body, new_jump(parser, SLOT_RETURNED));
    } else {
        function->body = parse_block(parser);
    }
    parser->function = &parser->module->main;
    return function;
}

static void parse_top_level(Parser *parser, bool low_level) {
    if (accept_token(parser, TOKEN_FN)) {
        parse_function(parser, FUNCTION_PRIVATE);
    } else if (at_extern(parser)) {
        parser->token++;
        parse_extern(parser, name_function(parser, FUNCTION_PRIVATE));
    } else if (low_level && at_word(parser, "public")) {
        parser->token++;
        expect_token(parser, TOKEN_FN, "`fn`");
        parse_function(parser, FUNCTION_PUBLIC);
    } else if (low_level && at_word(parser, "distribution")) {
        parser->token++;
        parse_function(parser, FUNCTION_DISTRIBUTION);
    } else if (low_level && at_word(parser, "named") && parser->token[1].kind == TOKEN_NAME) {
        parser->token += 2;
        parse_function(parser, FUNCTION_DISTRIBUTION)->by_name_only = true;
    } else {
        APPEND(parser->context, parser->module->main.body, parse_statement(parser));
    }
    end_statement(parser);
}

Module *module_new(Context *context) {
    Module *module = NEW(context, Module, 1);
    start_function(context, &module->main);
    module->functions = new_map(context, g_str_hash, g_str_equal);
    module->distributions = new_map(context, g_str_hash, g_str_equal);
    return module;
}

void parse(Context *context, const Source *source, Module *module) {
    if (!module->main.place.source) {
        module->main.place.source = source;
    }
    Parser parser = {
        .context = context,
        .token = tokenize(context, source),
        .module = module,
        .function = &module->main,
    };
    while (parser.token->kind != TOKEN_END) {
        parse_top_level(&parser, source->low_level);
    }
}
