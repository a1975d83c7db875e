/* Holds devices against the interpreter. */
#pragma once

#include "worker/device.h"

Device *must_open(const char *name, unsigned threads);

/* Runs the work in pieces whose sizes follow from `split`, or in one if that is 0. */
Tally *run_in_pieces(Device *device, const Program *program, Work work, uint32_t split);

/* A random number of streams from a random place, the last of which may be short. */
Work random_work(const Program *program, uint32_t seed, unsigned most_streams);

/* Fails the test unless the device gives the bits of one interpreter that does the work at once.
   Returns whether a sample failed. */
bool assert_matches_interpreter(Device *device, const Program *program, Work work, uint32_t split);

/* The same, where the device runs another program than the interpreter's `original`. */
bool assert_same_results(Device *device, const Program *rewritten, const Program *original,
                         Work work, uint32_t split);

/* What every device must do. */
void assert_can_be_cancelled(Device *device);
void assert_handles_large_programs(Device *device);

bool device_takes(Device *device, const Program *program);

/* For a device with little memory: runs the random programs of this size that it takes, until
   `count` have been sound and one has failed a sample. */
void assert_runs_small_programs(Device *device, unsigned size, unsigned count,
                                unsigned most_streams);
