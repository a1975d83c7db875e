/* This machine's addresses, and listening on one. */
#pragma once

#include <stdint.h>

#include "base/error.h"

/* The IP address of a host, as text. IPv4 is preferred. */
char *address_resolve(const char *host, GError **error);

/* These take an IP address. */
bool address_is_loopback(const char *address);
bool address_is_wildcard(const char *address);

/* The address, or for a wildcard that of loopback. */
const char *address_from_within(const char *address);

/* Those of all its interfaces, but for link-local ones. Ends with NULL. */
char **addresses_of_this_machine(void);

/* A socket, or -1. Port 0 picks a free one, and `port` is then set to it. */
int address_listen(const char *address, uint16_t *port, GError **error);
