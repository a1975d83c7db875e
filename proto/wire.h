/* The messages between a worker and its coordinator, one to a frame, whatever carries them.

   Any message may be lost, late or repeated. A session opens with HELLO and WELCOME. A lease
   counts only while the session that was granted it lasts. */
#pragma once

#include "base/error.h"
#include "model/extern_versions.h"
#include "model/ir.h"

/* Raised by any change to the messages. HELLO's version and DISMISS never change, so that any two
   releases can tell each other that they differ. */
enum { WIRE_VERSION = 2 };

enum {
    LARGEST_MESSAGE_BYTES = 256 << 20,
    LONGEST_LABEL_BYTES = 200,
    MOST_SLOTS = 4096,
    MOST_LEASES_HELD = 32, /* for each slot */
    HEARTBEAT_SECONDS = 2,
};

/* A bit for each type and each operation: what a program needs, or what a worker offers. */
typedef uint64_t Features;

/* Of a worker that runs only some programs. It is spared the test on joining. */
#define FEATURE_SPECIALISED (UINT64_C(1) << 63)

Features features_needed(const Program *program);
Features features_of_this_release(void);

typedef struct {
    uint8_t bytes[32];
} ProgramHash;

ProgramHash program_hash(GBytes *encoded);

typedef enum {
    MESSAGE_HELLO,   /* worker: `version` and, if that is ours, `introduction` */
    MESSAGE_DISMISS, /* coordinator: leave for good, for the reason in `text` */
    MESSAGE_WELCOME,
    MESSAGE_REJOIN,       /* coordinator: it has no such session; drop all leases and say HELLO */
    MESSAGE_HEARTBEAT,    /* worker: the leases `held`; the coordinator answers with none */
    MESSAGE_LEASE,        /* coordinator: `lease` and its `terms` */
    MESSAGE_REVOKE,       /* coordinator: `lease` is no longer wanted */
    MESSAGE_WANT_PROGRAM, /* worker: it lacks the program of `lease` */
    MESSAGE_PROGRAM,      /* coordinator: the program in `data` */
    MESSAGE_RESULT,       /* worker: `lease` took `seconds` and gave the tally in `data` */
    MESSAGE_DECLINE,      /* worker: it cannot run `lease`, for the reason in `text` */
    MESSAGE_DRAIN,        /* worker: grant it no more */
    MESSAGE_GOODBYE,
    MESSAGE_TYPE_COUNT,
} MessageType;

typedef struct {
    uint64_t instance; /* random, and the same for all sessions of one process */
    char *name;
    char *kind;
    char *device;
    uint32_t granule;
    uint32_t slots; /* how many leases it runs at once; 0 means 1 */
    Features features;
    ExternVersions *externs; /* those that it provides; NULL for none */
} Introduction;

typedef struct {
    ProgramHash program;
    uint64_t seed;
    uint64_t first_sample;
    uint64_t sample_count;
    uint64_t budget;     /* of the whole job */
    bool may_stop_early; /* the job has a tolerance */
    bool brief;          /* expected to be short: it need not wait for a long lease to end */
    bool tests_device;   /* a probe or a check, which the device is to compute in earnest */
} Terms;

/* Fields that its type does not use are zero. */
typedef struct {
    MessageType type;
    uint32_t version;
    Introduction introduction;
    uint64_t lease;
    Terms terms;
    double seconds;
    GBytes *data;
    GBytes *transcript; /* of the sample that fails a RESULT, if it calls externs; else NULL */
    char *text;
    GArray *held; /* of uint64_t; NULL stands for none */
} Message;

GBytes *message_encode(const Message *message);

/* Takes any bytes. Clear `message` afterwards, whatever the outcome. */
bool message_decode(const void *data, size_t size, Message *message);

void message_clear(Message *message);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Message, message_clear)

/* Whether a heartbeat lists the lease. */
bool message_holds(const Message *heartbeat, uint64_t lease);
