/* Writes the words of neighbouring streams to stdout, interleaved word by word and without end, for
   a battery of tests such as `dieharder -g 200`. They come from the prelude, as a job's do. */
#include <stdio.h>

#include "model/flatten.h"
#include "model/generator.h"
#include "model/interpreter.h"

enum { STREAMS = 64, WORDS = MOST_STREAM_LENGTH };

static uint64_t block[WORDS][STREAMS];

static void keep_word(void *column, uint32_t bank [[maybe_unused]], uint32_t cell, uint64_t word) {
    block[cell][*(uint64_t *)column % STREAMS] = word;
}

static Program *word_program(Context *context) {
    Builder *builder = builder_new(context);
    Generator generator = generator_begin(elaborator_new(builder), SAMPLER_XOSHIRO);
    Scalar turn = begin_loop(builder, WORDS);
    build_effect(builder, OP_TALLY, 0, turn, generator_word(&generator).scalar);
    end_region(builder);
    return flatten(builder, 1, &(Bank){CELL_COUNT, WORDS}, 1);
}

int main(void) {
    g_autoptr(Context) context = context_new();
    g_autoptr(Program) program = word_program(context);
    g_autofree uint64_t *memory = g_new(uint64_t, interpreter_words(program));
    uint64_t stream = 0;
    Interpreter interpreter = {program, memory, .seed = 1, .tally = keep_word, .context = &stream};
    do {
        do {
            interpret_stream(&interpreter, stream, 1);
        } while (++stream % STREAMS != 0);
    } while (fwrite(block, sizeof block, 1, stdout) == 1);
    return 0;
}
