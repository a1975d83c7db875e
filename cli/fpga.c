#include "cli/fpga.h"

#include "cli/child.h"
#include "cli/options.h"
#include "cli/trial.h"

static const char *obstacle_in(const Job *job) {
    if (job->arithmetic != ARITHMETIC_FIXED) {
        return "an FPGA needs \"arithmetic\": \"fixed\"";
    }
    if (job->sampler == SAMPLER_SOBOL || job->sampler == SAMPLER_MT19937) {
        return "an FPGA needs the sampler `xoshiro`, `philox` or `grid`";
    }
    return sweep_points(&job->sweep) > 1 ? "an FPGA cannot run a sweep" : nullptr;
}

static Circuit *circuit_of_job(const Job *job, GError **error) {
    if (obstacle_in(job)) {
        error_set(error, ERROR_BAD_INPUT, "%s", obstacle_in(job));
        return nullptr;
    }
    g_autoptr(Device) device = device_open("interpreter", 1, error);
    g_autoptr(Plan) plan = device ? trial_plan(device, job, error) : nullptr;
    g_autoptr(Program) program = plan ? plan_decoded_program(plan, STAGE_MAIN) : nullptr;
    return program ? circuit_trace(program, error) : nullptr;
}

bool fpga_job_open(FpgaJob *fpga, CommandLine *line, GError **error) {
    const GOptionEntry entries[] = {
        {"lanes", 0, 0, G_OPTION_ARG_FILENAME, &fpga->lanes_text,
         "How many samples to take on each clock", "N"},
        G_OPTION_ENTRY_NULL,
    };
    command_line_add(line, entries);
    job_options_add(&fpga->job, line);
    uint64_t lanes = 0;
    if (!command_line_parse(line, error) ||
        (fpga->lanes_text &&
         !option_count("--lanes", fpga->lanes_text, 1, MOST_FPGA_LANES, &lanes, error))) {
        return false;
    }
    fpga->lanes = lanes;
    g_autoptr(Job) job = job_file_load(command_line_operand(line), &fpga->job, error);
    fpga->circuit = job ? circuit_of_job(job, error) : nullptr;
    if (fpga->circuit) {
        circuit_bound(fpga->circuit);
    }
    return fpga->circuit != nullptr;
}

void fpga_job_clear(FpgaJob *fpga) {
    job_options_clear(&fpga->job);
    g_free(fpga->lanes_text);
    g_clear_pointer(&fpga->circuit, circuit_free);
}

bool fpga_run_tool(const char *folder, const char *words, GError **error) {
    g_auto(GStrv) command = nullptr;
    g_shell_parse_argv(words, nullptr, &command, nullptr);
    g_autofree char *printed = child_run_in(folder, command, error);
    return printed != nullptr;
}
