/* The one seam between a worker and whatever computes. A device runs streams of a program into
   a tally, with exactly the interpreter's bits. One thread drives a device at a time, unless
   it has slots. */
#pragma once

#include <stdatomic.h>

#include "model/extern_versions.h"
#include "model/program.h"
#include "tally/tally.h"

typedef struct Device Device;

/* A program made ready for one device. */
typedef struct Kernel Kernel;

/* Whole streams, but for the last, which may be short. */
typedef struct {
    uint64_t seed;
    uint64_t first_sample; /* a multiple of the program's stream length */
    uint64_t sample_count;
    uint64_t budget;     /* of the whole job, which says what compiling is worth; 0 if not known */
    bool may_stop_early; /* the job may end far short of that */
    bool tests_device;   /* however small, it must not be left to an interpreter */
    Caller *caller;      /* of the program's externs; only the host's devices take one */
    GByteArray *transcript; /* gets the calls of a sample that fails the job; may be NULL */
} Work;

typedef struct {
    const char *argument; /* what followed the colon in `--device KIND:ARGUMENT`, or NULL */
    unsigned threads;     /* 0 for as many as this process may use */
} DeviceOptions;

typedef struct {
    const char *kind;

    /* How many there are, as KIND:0, KIND:1 and so on. NULL if the kind must be asked for. */
    unsigned (*count)(void);

    /* The same for one of those in every process on this machine, however they number it. */
    uint64_t (*identify)(unsigned number);

    /* Probes for the device. The error says why it is not available. */
    Device *(*open)(const DeviceOptions *options, GError **error);

    /* `program` is valid and outlives the kernel. Compiling may wait for the first run. */
    Kernel *(*load)(Device *device, const Program *program, GError **error);

    /* Adds the work to `tally`, which has the program's banks. A sample that fails the job is no
       error: the tally names the first. Any thread may set `cancel`; the run then soon ends with
       ERROR_CANCELLED. After an error the tally is to be thrown away. */
    bool (*run)(Device *device, Kernel *kernel, Work work, Tally *tally, const atomic_bool *cancel,
                GError **error);

    void (*unload)(Device *device, Kernel *kernel);
    void (*close)(Device *device);
} DeviceType;

/* Each kind of device starts its own struct with this. */
struct Device {
    const DeviceType *type;
    char *description;
    uint32_t granule;              /* how many streams it takes to keep the whole device busy */
    double slice_seconds;          /* how long a run should last; 0 for the usual */
    uint32_t slots;                /* how many threads may each have a run at once; 0 means 1 */
    const ExternVersions *externs; /* those that it can call; NULL if it cannot call any */

    /* Its owner may set these. A run calls it if only a new process could use the device again. */
    void (*when_lost)(void *owner);
    void *owner;
};

/* Every kind in this build, the fastest first. Ends with NULL. */
extern const DeviceType *const device_types[];

/* The names of the accelerators that are present, such as "cuda:0". Ends with NULL. May be slow.
   Appends the identity of each to `identities`, an array of uint64_t, unless that is NULL. */
char **device_discover(GArray *identities);

/* Those, and every other kind that needs no path. */
char **device_candidates(void);

/* `name` is KIND or KIND:ARGUMENT. */
Device *device_open(const char *name, unsigned threads, GError **error);
void device_close(Device *device);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Device, device_close)
