#include "fpga_bridge/image.h"

#include "base/outputs.h"
#include "model/pack.h"
#include "model/sample_loop.h"

/* The first count of hits is the start of the local that the program's end hands to that bank. */
static uint16_t place_of_hits(const Program *program, SampleLoop loop) {
    for (uint32_t at = loop.end; at < program->code_length; at++) {
        const Instruction *step = &program->code[at];
        if (step->op == OP_TALLY && step->immediate == BANK_HITS) {
            const Instruction *load = &program->code[program->code[step->b].a];
            return load->op == OP_LOAD
                       ? program->code_length + program->locals[load->immediate].offset
                       : NO_PLACE;
        }
    }
    return NO_PLACE;
}

GBytes *image_of_program(const Program *program, Gauge gauge, uint32_t room, GError **error) {
    g_autoptr(GBytes) packed =
        program_pack(program, room - MIN(room, sizeof gauge), "the board", error);
    if (!packed) {
        return nullptr;
    }
    SampleLoop loop;
    bool has_loop = sample_loop_find(program, &loop);
    gauge.turn = has_loop ? loop.start : NO_PLACE;
    gauge.hits = has_loop ? place_of_hits(program, loop) : NO_PLACE;
    GByteArray *image = g_byte_array_new();
    g_byte_array_append(image, (const uint8_t *)&gauge, sizeof gauge);
    g_byte_array_append(image, g_bytes_get_data(packed, nullptr), g_bytes_get_size(packed));
    return g_byte_array_free_to_bytes(image);
}
