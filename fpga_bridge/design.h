/* A whole FPGA design as files: the Verilog made from a program, and that of rtl/. */
#pragma once

#include "fpga_bridge/circuit/circuit.h"

enum { MOST_FPGA_LANES = 64, ICEBREAKER_MULTIPLIERS = 8 };

typedef struct {
    const char *name; /* that it greets with */
    unsigned lanes;
    unsigned multipliers; /* hard ones, for all the lanes */
    unsigned megahertz;
} DesignSpec;

/* The circuit has been bounded. Each module has a file of its name, and `ulam` is the top. */
bool design_write(const Circuit *circuit, const DesignSpec *spec, const char *folder,
                  GError **error);

bool design_write_file(const char *folder, const char *name, const char *text, GError **error);
