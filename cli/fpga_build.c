/* `ulam fpga build`: a job's design as Verilog and, for a known board, as a bitstream. */
#include <stdio.h>

#include "cli/fpga.h"
#include "cli/options.h"

#define DEFAULT_FOLDER "fpga"

enum { PLAIN_MEGAHERTZ = 48 };

static const char icebreaker_top[] = {
#embed "../fpga_bridge/rtl/icebreaker.v" suffix(, 0)
};

static const char icebreaker_pins[] = {
#embed "../fpga_bridge/rtl/icebreaker.pcf" suffix(, 0)
};

/* What its PLL makes of 12 MHz, the fastest first. The multipliers are rated for 50. */
typedef struct {
    unsigned megahertz;
    unsigned divf;
    unsigned divq;
} Clock;

static const Clock clocks[] = {{48, 63, 4}, {45, 59, 4}, {42, 55, 4}, {39, 51, 4},
                               {36, 47, 4}, {30, 79, 5}, {24, 63, 5}, {18, 47, 5}};

typedef struct {
    unsigned lanes;
    const Clock *clock;
    double achieved; /* megahertz; 0 if it does not fit */
    json_int_t cells;
    json_int_t multipliers;
} Fit;

static json_int_t used_in(const json_t *report, const char *part) {
    const json_t *use = json_object_get(json_object_get(report, "utilization"), part);
    return json_integer_value(json_object_get(use, "used"));
}

static void read_report(const char *folder, Fit *fit) {
    g_autofree char *path = g_build_filename(folder, "report.json", nullptr);
    g_autoptr(json_t) report = json_load_file(path, 0, nullptr);
    const json_t *clock = json_object_get(json_object_get(report, "fmax"), "clk");
    fit->achieved = json_number_value(json_object_get(clock, "achieved"));
    fit->cells = used_in(report, "ICESTORM_LC");
    fit->multipliers = used_in(report, "ICESTORM_DSP");
}

/* A design that is too large is no error here. */
static bool place_and_route(const Circuit *circuit, const char *folder, Fit *fit, GError **error) {
    const Clock *clock = fit->clock;
    print_notice("trying %u lane%s at %u MHz", fit->lanes, fit->lanes > 1 ? "s" : "",
                 clock->megahertz);
    DesignSpec spec = {"iCEBreaker", fit->lanes, ICEBREAKER_MULTIPLIERS, clock->megahertz};
    g_autofree char *synthesis = g_strdup_printf(
        "yosys -q -p 'read_verilog icebreaker.v; chparam -set DIVF %u -set DIVQ %u icebreaker; "
        "read_verilog -lib +/ice40/cells_sim.v; hierarchy -libdir . -top icebreaker; "
        "synth_ice40 -dsp -abc9 -device u -top icebreaker -json netlist.json'",
        clock->divf, clock->divq);
    g_autofree char *placement = g_strdup_printf(
        "nextpnr-ice40 -q --up5k --package sg48 --pcf icebreaker.pcf --json netlist.json --freq %u "
        "--timing-allow-fail --asc ulam.asc --report report.json --log nextpnr.log",
        clock->megahertz);
    if (!design_write(circuit, &spec, folder, error) || !fpga_run_tool(folder, synthesis, error)) {
        return false;
    }
    g_autoptr(GError) fault = nullptr;
    fit->achieved = 0;
    if (fpga_run_tool(folder, placement, &fault)) {
        read_report(folder, fit);
    } else if (!g_regex_match_simple("(Unable|[Ff]ailed) to (place|expand|find)", fault->message, 0,
                                     0)) {
        g_propagate_error(error, g_steal_pointer(&fault));
        return false;
    }
    return true;
}

static unsigned million_samples(const Fit *fit) {
    return fit->clock && fit->achieved >= fit->clock->megahertz ? fit->lanes * fit->clock->megahertz
                                                                : 0;
}

/* Lowers the clock until timing closes, for as long as that could beat `best`. */
static bool close_timing(const Circuit *circuit, const char *folder, Fit *fit, const Fit *best,
                         GError **error) {
    for (const Clock *clock = clocks; clock < clocks + G_N_ELEMENTS(clocks); clock++) {
        bool is_hopeless = fit->clock && clock->megahertz > fit->achieved;
        if (is_hopeless || fit->lanes * clock->megahertz <= million_samples(best)) {
            continue;
        }
        fit->clock = clock;
        if (!place_and_route(circuit, folder, fit, error)) {
            return false;
        }
        if (million_samples(fit) > 0) {
            return fpga_run_tool(folder, "icepack ulam.asc ulam.bin", error);
        }
    }
    return true;
}

/* Adds lanes until one more gains nothing. */
static bool build_for_icebreaker(const FpgaJob *fpga, const char *folder, Fit *best,
                                 GError **error) {
    if (!design_write_file(folder, "icebreaker.v", icebreaker_top, error) ||
        !design_write_file(folder, "icebreaker.pcf", icebreaker_pins, error)) {
        return false;
    }
    for (unsigned lanes = fpga->lanes ?: 1; lanes <= (fpga->lanes ?: MOST_FPGA_LANES); lanes++) {
        Fit fit = {.lanes = lanes};
        if (!close_timing(fpga->circuit, folder, &fit, best, error)) {
            return false;
        }
        if (million_samples(&fit) == 0) {
            /* The files must be those of the bitstream. */
            return best->clock ? place_and_route(fpga->circuit, folder, best, error)
                               : error_set(error, ERROR_FAILED,
                                           "with %u lane%s the design is too large or too slow for "
                                           "the iCE40 UP5K; --board verilog leaves it for another",
                                           lanes, lanes > 1 ? "s" : "");
        }
        *best = fit;
    }
    return true;
}

static void print_fit(const Fit *fit, const char *folder, Format format) {
    g_autofree char *bitstream = g_build_filename(folder, "ulam.bin", nullptr);
    g_autoptr(json_t) rows =
        json_pack("[{so si sI sI si sf sI}]", "bitstream", value_of_text(bitstream), "lanes",
                  fit->lanes, "cells", fit->cells, "multipliers", fit->multipliers, "mhz",
                  fit->clock->megahertz, "closes_at_mhz", (int)(10 * fit->achieved) / 10.0,
                  "samples_per_second", 1000000 * (json_int_t)million_samples(fit));
    print_rows(rows,
               (const char *const[]){"bitstream", "lanes", "cells", "multipliers", "mhz",
                                     "closes_at_mhz", "samples_per_second", nullptr},
               format);
}

static bool build_in(const FpgaJob *fpga, const char *board, const char *folder, Format format,
                     GError **error) {
    bool is_plain = g_strcmp0(board, "verilog") == 0;
    if (!is_plain && g_strcmp0(board, "icebreaker") != 0) {
        return error_set(error, ERROR_BAD_INPUT, "--board must be `icebreaker` or `verilog`");
    }
    if (g_mkdir_with_parents(folder, 0777) != 0) {
        return error_set(error, ERROR_BAD_INPUT, "cannot make the folder %s: %s", folder,
                         g_strerror(errno));
    }
    if (is_plain) {
        DesignSpec spec = {"FPGA", fpga->lanes ?: 1, UINT_MAX, PLAIN_MEGAHERTZ};
        return design_write(fpga->circuit, &spec, folder, error);
    }
    Fit best = {};
    if (!build_for_icebreaker(fpga, folder, &best, error) || !best.clock) {
        return false;
    }
    print_fit(&best, folder, format);
    return true;
}

static ExitStatus build(CommandLine *line) {
    g_autofree char *board = nullptr;
    g_autofree char *folder = nullptr;
    const GOptionEntry entries[] = {
        {"board", 0, 0, G_OPTION_ARG_FILENAME, &board,
         "icebreaker, or verilog for another vendor's tools", "B"},
        {"output", 0, 0, G_OPTION_ARG_FILENAME, &folder,
         "The folder to write; " DEFAULT_FOLDER " by default", "DIR"},
        G_OPTION_ENTRY_NULL,
    };
    command_line_add(line, entries);
    FormatOptions format_options = {};
    format_options_add(&format_options, line);
    Format format = FORMAT_TABLE;
    g_auto(FpgaJob) fpga = {};
    g_autoptr(GError) error = nullptr;
    bool built = fpga_job_open(&fpga, line, &error) &&
                 format_options_read(&format_options, &format, &error) &&
                 build_in(&fpga, board, folder ?: DEFAULT_FOLDER, format, &error);
    return built ? STATUS_DONE : command_fail(error);
}

const Command fpga_build_command = {
    .name = "fpga build",
    .operand = "JOB",
    .summary = "Make a job's FPGA design and bitstream",
    .details = JOB_OPERAND_HELP "\nWithout --lanes, a board gets as many as give it most speed.",
    .run = build,
};
