/* How a host reaches its cores, in the shape of the Epiphany's e-hal. One thread uses it at a
   time. Offsets into a core's memory, sizes and buffers are whole 32-bit words. */
#pragma once

#include <stdint.h>

#include "base/error.h"

typedef struct Transport Transport;

typedef struct {
    const char *name;
    const char *description; /* of one core */
    bool needs_image;        /* a file with the core's code */
    Transport *(*open)(unsigned cores, const char *image, GError **error);

    /* Halts the core, whatever it is doing, and puts its code in place. */
    bool (*load)(Transport *transport, unsigned core, GError **error);
    bool (*start)(Transport *transport, unsigned core, GError **error);

    /* What follows a read sees memory no older than it did. False if the core is known to be
       gone. */
    bool (*read)(Transport *transport, unsigned core, uint32_t offset, void *data, uint32_t size);

    /* Writes to one core arrive in order, after all earlier reads, though perhaps not at once. */
    void (*write)(Transport *transport, unsigned core, uint32_t offset, const void *data,
                  uint32_t size);

    /* The host's side of core.h's Bell. `wait` returns when any core rings, or sooner. */
    void (*ring)(Transport *transport, unsigned core);
    void (*wait)(Transport *transport, int most_milliseconds);

    /* Halts the cores that have not stopped. */
    void (*close)(Transport *transport);
} TransportType;

/* Each transport starts its own struct with this. */
struct Transport {
    const TransportType *type;
    unsigned cores;
};

extern const TransportType process_transport;
extern const TransportType qemu_transport;
extern const TransportType ehal_transport; /* only in a build with the Epiphany SDK */
