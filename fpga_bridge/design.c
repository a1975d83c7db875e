#include "fpga_bridge/design.h"

#include "fpga_bridge/circuit/lane.h"
#include "fpga_bridge/circuit/microcode.h"

enum { RESULT_BYTES = 8192 };

static const char *const design_files[] = {
    "ulam_uart.v",   "ulam_receiver.v",  "ulam_sender.v", "ulam_link.v", "ulam_setter.v",
    "ulam_engine.v", "ulam_microcode.v", "ulam_lane.v",   "ulam.v",
};

static const char *const fixed_modules[] = {
    (const char[]){
#embed "rtl/ulam_uart.v" suffix(, 0)
    },
    (const char[]){
#embed "rtl/ulam_receiver.v" suffix(, 0)
    },
    (const char[]){
#embed "rtl/ulam_sender.v" suffix(, 0)
    },
    (const char[]){
#embed "rtl/ulam_link.v" suffix(, 0)
    },
    (const char[]){
#embed "rtl/ulam_setter.v" suffix(, 0)
    },
    (const char[]){
#embed "rtl/ulam_engine.v" suffix(, 0)
    },
};

static const char top_template[] = {
#embed "rtl/ulam.v.in" suffix(, 0)
};

bool design_write_file(const char *folder, const char *name, const char *text, GError **error) {
    g_autofree char *path = g_build_filename(folder, name, nullptr);
    return g_file_set_contents(path, text, -1, error);
}

static char *microcode_verilog(const GArray *steps) {
    GString *out = g_string_new(nullptr);
    g_string_printf(out,
                    "// What ulam_setter does to seed a stream of one model.\n"
                    "module ulam_microcode (\n"
                    "    input clk,\n"
                    "    input [%u:0] address,\n"
                    "    output reg [31:0] step\n"
                    ");\n"
                    "    reg [31:0] steps[0:%u];\n"
                    "    always @(posedge clk) step <= steps[address];\n"
                    "    initial begin\n",
                    g_bit_storage(steps->len - 1) - 1, steps->len - 1);
    for (guint i = 0; i < steps->len; i++) {
        g_string_append_printf(out, "        steps[%u] = 32'h%08x;\n", i,
                               g_array_index(steps, uint32_t, i));
    }
    g_string_append(out, "    end\nendmodule\n");
    return g_string_free(out, false);
}

static void fill_in_greeting(GString *top, const GByteArray *greeting) {
    g_autoptr(GString) digits = g_string_new(nullptr);
    for (guint i = greeting->len; i-- > 0;) {
        g_string_append_printf(digits, "%02x", greeting->data[i]);
    }
    g_string_replace(top, "@GREETING@", digits->str, 0);
}

static char *top_verilog(const Pipeline *pipeline, const Microcode *microcode,
                         const DesignSpec *spec, const GByteArray *greeting) {
    const struct {
        const char *key;
        unsigned long value;
    } numbers[] = {
        {"@CLOCKS_PER_BIT@", spec->megahertz * 1000000UL / SERIAL_BAUD},
        {"@GREETING_BITS@", 8UL * greeting->len},
        {"@PARAMETERS@", pipeline->circuit->parameters->len},
        {"@LANES@", spec->lanes},
        {"@DEPTH@", pipeline->depth},
        {"@RESULT_WORDS@", circuit_result_words(pipeline->circuit)},
        {"@RESULT_BYTES@", RESULT_BYTES},
        {"@PREPARE_STEPS@", microcode->prepare_steps},
        {"@STEPS@", microcode->steps->len},
    };
    GString *top = g_string_new(top_template);
    for (size_t i = 0; i < G_N_ELEMENTS(numbers); i++) {
        g_autofree char *value = g_strdup_printf("%lu", numbers[i].value);
        g_string_replace(top, numbers[i].key, value, 0);
    }
    fill_in_greeting(top, greeting);
    return g_string_free(top, false);
}

static GByteArray *greeting_of(const Circuit *circuit, const DesignSpec *spec) {
    Greeting greeting = {SERIAL_VERSION, BOARD_CIRCUIT, spec->lanes, .room = RESULT_BYTES};
    circuit_hash(circuit, greeting.hash);
    GByteArray *bytes = g_byte_array_new();
    g_byte_array_append(bytes, (const uint8_t *)&greeting, sizeof greeting);
    return g_byte_array_append(bytes, (const uint8_t *)spec->name, strlen(spec->name));
}

bool design_write(const Circuit *circuit, const DesignSpec *spec, const char *folder,
                  GError **error) {
    unsigned round_bytes = spec->lanes * circuit_result_words(circuit) * WORD_BITS / 8;
    if (round_bytes > RESULT_BYTES) {
        return error_set(error, ERROR_BAD_INPUT,
                         "the lanes' sums take %u bytes, and a design holds %d", round_bytes,
                         RESULT_BYTES);
    }
    g_autoptr(Circuit) mapped = circuit_map(circuit, spec->multipliers / spec->lanes);
    g_auto(Pipeline) pipeline = pipeline_of(mapped);
    g_auto(Microcode) microcode = {};
    if (!microcode_of(&pipeline, &microcode, error)) {
        return false;
    }
    g_autoptr(GByteArray) greeting = greeting_of(circuit, spec);
    g_autoptr(GPtrArray) texts = g_ptr_array_new_with_free_func(g_free);
    for (size_t i = 0; i < G_N_ELEMENTS(fixed_modules); i++) {
        g_ptr_array_add(texts, g_strdup(fixed_modules[i]));
    }
    g_ptr_array_add(texts, microcode_verilog(microcode.steps));
    g_ptr_array_add(texts, lane_verilog(&pipeline));
    g_ptr_array_add(texts, top_verilog(&pipeline, &microcode, spec, greeting));
    bool written = true;
    for (guint i = 0; written && i < texts->len; i++) {
        written = design_write_file(folder, design_files[i], texts->pdata[i], error);
    }
    return written;
}
