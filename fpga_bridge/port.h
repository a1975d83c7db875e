/* The host's end of a serial line: a real port, or a simulator's pseudo-terminal. */
#pragma once

#include "base/error.h"

typedef struct Port Port;

/* Sets the line as protocol.h says. Only one process may have it at a time. */
Port *port_open(const char *path, GError **error);

/* After it has gone. A pseudo-terminal must already be at the line's speed. */
Port *port_reopen(const char *path);

void port_close(Port *port);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Port, port_close)

/* For a simulator: the board's end of a new pseudo-terminal, which never blocks; or -1. It makes
   `link` lead to the host's end, unless that is NULL, and prints the device's name. */
int port_simulate(const char *link, GError **error);

/* Never waits: what the line has no room for is lost. False if the port has gone. */
bool port_write(Port *port, const void *data, size_t size);

/* Waits up to so long for any bytes. Gives their number, or -1 if the port has gone. */
ssize_t port_read(Port *port, void *data, size_t room, int milliseconds);
