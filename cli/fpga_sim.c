/* `ulam fpga sim`: a job's design in Verilator, behind a pseudo-terminal. */
#include <fcntl.h>
#include <ftw.h>
#include <stdio.h>

#include "cli/fpga.h"
#include "fpga_bridge/port.h"

/* The fewest clocks to a bit that the design's receiver can take. */
enum { SIMULATED_MEGAHERTZ = 4 };

static const char driver[] = {
#embed "../fpga_bridge/rtl/simulator.cpp" suffix(, 0)
};

/* Gives the program as an open file, so that its folder can go. */
static int build_simulator(const FpgaJob *fpga, const char *folder, GError **error) {
    DesignSpec spec = {"FPGA in Verilator", fpga->lanes ?: 1, .megahertz = SIMULATED_MEGAHERTZ};
    spec.multipliers = spec.lanes * ICEBREAKER_MULTIPLIERS;
    g_autofree char *command = g_strdup_printf(
        "verilator --cc --exe --build -j 0 -O3 -Wall -CFLAGS -DCLOCKS_PER_BIT=%d "
        "-MAKEFLAGS OPT_FAST=-O1 -MAKEFLAGS OPT_GLOBAL=-O0 -LDFLAGS -static-libstdc++ "
        "ulam.v simulator.cpp",
        SIMULATED_MEGAHERTZ);
    if (!design_write(fpga->circuit, &spec, folder, error) ||
        !design_write_file(folder, "simulator.cpp", driver, error) ||
        !fpga_run_tool(folder, command, error)) {
        return -1;
    }
    g_autofree char *path = g_build_filename(folder, "obj_dir", "Vulam", nullptr);
    return open(path, O_RDONLY | O_CLOEXEC);
}

static int remove_entry(const char *path, const struct stat *, int, struct FTW *) {
    return remove(path);
}

static ExitStatus simulate(CommandLine *line) {
    g_autofree char *link = nullptr;
    const GOptionEntry entries[] = {
        {"link", 0, 0, G_OPTION_ARG_FILENAME, &link, "Make this a link to the serial port", "PATH"},
        G_OPTION_ENTRY_NULL,
    };
    command_line_add(line, entries);
    g_auto(FpgaJob) fpga = {};
    g_autoptr(GError) error = nullptr;
    g_autofree char *folder =
        fpga_job_open(&fpga, line, &error) ? g_dir_make_tmp("ulam-fpga-XXXXXX", &error) : nullptr;
    if (!folder) {
        return command_fail(error);
    }
    int program = build_simulator(&fpga, folder, &error);
    nftw(folder, remove_entry, 8, FTW_DEPTH | FTW_PHYS);
    signal(SIGUSR1, SIG_IGN); /* until the simulator takes it as a reset */
    int port = error ? -1 : port_simulate(link, &error);
    if (port >= 0) {
        dup2(port, STDIN_FILENO);
        dup2(port, STDOUT_FILENO);
        fexecve(program, (char *[]){"ulam-fpga-sim", nullptr}, environ);
        error_set(&error, ERROR_FAILED, "cannot start the simulator: %s", g_strerror(errno));
    }
    return command_fail(error);
}

const Command fpga_sim_command = {
    .name = "fpga sim",
    .operand = "JOB",
    .summary = "Run a job's FPGA design in Verilator",
    .details =
        JOB_OPERAND_HELP "\nIt prints the name to give --device, and runs until it is stopped.",
    .run = simulate,
};
