/* `ulam`. */
#include "cli/menu.h"
#include "worker/cpu/cpu.h"

static const Command *const commands[] = {
    &run_command,    &check_command,         &replay_command,      &devices_command,
    &bench_command,  &serve_command,         &dashboard_command,   &invite_command,
    &worker_command, &cluster_slurm_command, &cluster_ssh_command, &submit_command,
    &jobs_command,   &workers_command,       &watch_command,       &result_command,
    &cancel_command, &pause_command,         &resume_command,      &extend_command,
    &delete_command, &backup_command,        &fpga_build_command,  &fpga_sim_command,
    nullptr,
};

int main(int argc [[maybe_unused]], char **argv) {
    Menu menu = {
        .program = "ulam",
        .summary = "Ulam runs Monte Carlo jobs, to the same bits on any mix of machines.",
        .commands = commands,
    };
    int status = (int)menu_run(&menu, argv + 1);
    cpu_exit_if_compiling(status);
    return status;
}
