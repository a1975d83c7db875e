/* The syntax tree. It is not changed after parsing, so compilations can share the prelude's. */
#pragma once

#include "model/extern.h"
#include "model/lexer.h"

typedef struct Expr Expr;
typedef struct Stmt Stmt;
typedef struct Function Function;

typedef LIST(Expr *) ExprList;
typedef LIST(Stmt *) Block;
typedef LIST(uint32_t) SlotList;
typedef LIST(Shape) ShapeList;

typedef enum {
    EXPR_NUMBER,
    EXPR_INTEGER,
    EXPR_STRING,
    EXPR_NAME,
    EXPR_ARRAY,  /* operands: the items */
    EXPR_INDEX,  /* operands: the array, then its indices */
    EXPR_CALL,   /* operands: the arguments */
    EXPR_NEGATE, /* one operand, like NOT */
    EXPR_NOT,
    EXPR_BINARY,
    EXPR_CHOICE, /* operands: the condition and the two sides */
} ExprKind;

struct Expr {
    ExprKind kind;
    TokenKind operation; /* of EXPR_BINARY */
    Place place;
    uint64_t bits;
    const char *text;  /* the name, the string, or the function called */
    uint32_t slot;     /* of a name, among those of the enclosing function */
    const char *label; /* the parameter that this argument names, if any */
    Place label_place;
    ExprList operands;

    /* What a call has been found to name, which depends only on where it is written. Threads share
       the prelude's expressions. */
    _Atomic(const Function *) function;
    _Atomic(const struct Intrinsic *) intrinsic;
};

typedef enum {
    STMT_ASSIGN,
    STMT_DRAW,
    STMT_OUTPUT,
    STMT_CALL,
    STMT_IF,
    STMT_FOR,
    STMT_WHILE,
    STMT_JUMP,
    STMT_UNPACK, /* sets those `assigned`, from the call of an extern */
} StmtKind;

/* Every function has a hidden variable for each of these, in its first slots. A jump sets its
   flag, and whatever follows it runs only where no flag is set. */
enum { SLOT_CONTINUED, SLOT_BROKE, SLOT_RETURNED, SLOT_RESULT, FIRST_NAMED_SLOT };

struct Stmt {
    StmtKind kind;
    Place place;
    uint32_t slot;    /* the variable set, the loop's counter, or the jump's flag */
    ExprList indices; /* of the variable set; the two bounds of a `for` */
    TokenKind update; /* the operator of `+=` and the like, or TOKEN_END */
    Expr *value;      /* also the condition, the distribution, or what is returned */
    Expr *given;      /* the condition of an output, if it has one */
    Block body;
    Block otherwise;
    SlotList assigned;   /* of an `if` or a loop: each variable that it may set */
    unsigned jumps;      /* the flags that may be set when it ends, one bit for each slot */
    unsigned body_jumps; /* the same for one turn of a loop */
};

typedef enum { FUNCTION_PRIVATE, FUNCTION_PUBLIC, FUNCTION_DISTRIBUTION } FunctionKind;

/* What an `extern` line declares. */
typedef struct {
    Extern callee;
    uint32_t number; /* among the module's */
    ShapeList arguments;
    ShapeList results;
} Signature;

struct Function {
    FunctionKind kind;
    const char *name;
    Place place;
    LIST(const char *) names; /* by slot; the parameters are the first named ones */
    GHashTable *slots;        /* from name to slot */
    ExprList defaults;        /* one for each parameter, NULL where it has none */
    Block body;
    bool takes_vector;          /* a distribution whose parameter is written `name[]` */
    bool by_name_only;          /* a rival that a call gets only by naming one of its parameters */
    const Function *rival;      /* another distribution of the same name */
    const Signature *signature; /* of an extern, which has no body */
};

typedef struct {
    Function main; /* the statements outside any function */
    GHashTable *functions;
    GHashTable *distributions;
    LIST(const Function *) externs;
} Module;

Module *module_new(Context *context);

/* Adds the source's functions and statements to the module. */
void parse(Context *context, const Source *source, Module *module);

uint32_t claim_slot(Context *context, Function *function, const char *name);

/* 0 if the function never mentions the name. */
static inline uint32_t slot_named(const Function *function, const char *name) {
    return GPOINTER_TO_UINT(g_hash_table_lookup(function->slots, name));
}
