/* Small cores that are reached through mailboxes: `mailbox[:CORES[:TRANSPORT[:IMAGE]]]`. */
#pragma once

#include "worker/mailbox/foreman.h"

extern const DeviceType mailbox_device;

/* Takes over the transport, even if it fails. */
Device *mailbox_device_new(Transport *transport, Clock clock, GError **error);
