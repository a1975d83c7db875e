/* A stand-in for libcuda and NVRTC that runs kernels on the host. Its NVRTC is g++, and its cubin a
   shared object. Like the real driver it works behind the caller's back, in queues, and refuses
   calls from a thread with no context. It has no warps, and says nothing about speed. */
#pragma once

#include <stdatomic.h>

enum {
    STAND_IN_INVALID_VALUE = 1,
    STAND_IN_OUT_OF_MEMORY = 2,
    STAND_IN_NO_DEVICE = 100,
    STAND_IN_INVALID_IMAGE = 200,
    STAND_IN_INVALID_CONTEXT = 201,
    STAND_IN_INVALID_HANDLE = 400,
    STAND_IN_LAUNCH_FAILED = 719,
};

typedef struct {
    int cards;
    int version;
    int architecture;

    /* The function of this name fails `failures` times, after `successes` calls that work. */
    const char *faulty;
    unsigned error;
    int successes;
    int failures;

    atomic_int launches;
    atomic_int most_launches_queued;
    atomic_int objects; /* allocations and modules that are alive */
} StandIn;

#define HEALTHY_STAND_IN {.cards = 2, .version = 13000, .architecture = 90}

/* Besides, a launch that finds the file named by STAND_IN_FAULT removes it, and faults as a real
   card does: nothing works again in that process. */
extern StandIn stand_in;
extern atomic_int stand_in_compilations;
