/* A program as the body of a function in a language like C. A dialect gives the wording. */
#pragma once

#include "model/program.h"

/* In a pattern these stand for:
     $v        the instruction's own value, or the array being declared
     $a $b $c  its operands
     $t        the type of $v
     $i        its immediate; for a long loop, the length of its body
     $x        its immediate as two halves, "LOWu, HIGHu"
     $l        the local that it names
     $n $o     the length and the offset of the local or table; the length of the bank */
typedef struct {
    const char *types[TYPE_COUNT];
    const char *definition; /* of a value, up to its expression */
    const char *local;      /* declares one, as zeros */
    const char *large_local;
    uint32_t most_local_words; /* the locals beyond these are large */
    const char *poll;          /* starts each turn of a long loop */

    /* An expression for an operation that has a value, but for OP_LOOP; else a statement. */
    const char *patterns[OP_PROGRAM_COUNT];
} Dialect;

void source_append(GString *out, const Program *program, const Dialect *dialect);

/* How many words the large locals have. Their offsets count from the first. */
uint32_t source_large_words(const Program *program, const Dialect *dialect);
