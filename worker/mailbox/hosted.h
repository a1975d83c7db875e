/* What the transports share whose cores are processes of this machine. A core's memory is a file
   in memory that both sides map, and its bell is a socket. */
#pragma once

#include <sys/types.h>

#include "worker/mailbox/transport.h"

/* Where a core's process finds the two. It has no other descriptor open but standard error. */
enum { BELL_DESCRIPTOR = 0, MEMORY_DESCRIPTOR = 1 };

typedef struct {
    GBytes *image;       /* copied to the start of a core's memory; may be NULL */
    size_t memory_bytes; /* the file's size, of which the host maps CORE_BYTES */
    /* Runs in a new process, forked from one with threads, so it may only make system calls. */
    void (*become_core)(void *memory, const char *program);
    char *program; /* for that to run, or NULL */
} Hosting;

/* Takes over the image and the program's name. */
Transport *hosted_open(const TransportType *type, unsigned cores, Hosting hosting, GError **error);

bool hosted_load(Transport *transport, unsigned core, GError **error);
bool hosted_start(Transport *transport, unsigned core, GError **error);
bool hosted_read(Transport *transport, unsigned core, uint32_t offset, void *data, uint32_t size);
void hosted_write(Transport *transport, unsigned core, uint32_t offset, const void *data,
                  uint32_t size);
void hosted_ring(Transport *transport, unsigned core);
void hosted_wait(Transport *transport, int most_milliseconds);
void hosted_close(Transport *transport);

#define HOSTED_FUNCTIONS                                                                           \
    .load = hosted_load, .start = hosted_start, .read = hosted_read, .write = hosted_write,        \
    .ring = hosted_ring, .wait = hosted_wait, .close = hosted_close
