/* What `ulam fpga build` and `ulam fpga sim` share. */
#pragma once

#include "cli/job_file.h"
#include "fpga_bridge/design.h"

typedef struct {
    JobOptions job;
    char *lanes_text;
    unsigned lanes; /* 0 unless --lanes is given */
    Circuit *circuit;
} FpgaJob;

/* Adds the shared options, parses the command line and makes the job's circuit. */
bool fpga_job_open(FpgaJob *fpga, CommandLine *line, GError **error);
void fpga_job_clear(FpgaJob *fpga);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(FpgaJob, fpga_job_clear)

/* Runs a tool in the folder. `words` are split as a shell would, and are none of the user's. */
bool fpga_run_tool(const char *folder, const char *words, GError **error);
