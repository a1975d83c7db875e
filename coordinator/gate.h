/* The coordinator's end of its workers' connections, over ZeroMQ. Workers in this process come in
   by inproc://, and are believed. Others come by TCP, encrypted, and only with an invitation's key.

   The gate wakes the loop when something may have arrived, and does nothing more by itself. */
#pragma once

#include <uv.h>

#include "coordinator/scheduler/scheduler.h"
#include "proto/link.h"

typedef struct Gate Gate;

Gate *gate_new(uv_loop_t *loop, GError **error);

/* Every link from gate_link must have been freed. */
void gate_free(Gate *gate);

/* For a worker in this process. Any thread may call it. */
Link *gate_link(const Gate *gate, Trust trust);

/* Makes ready for remote workers, once. */
bool gate_secure(Gate *gate, const Key *secret, GError **error);

/* After that. `host` is an IP address. Port 0 picks a free one, and `port` is then set to it. */
bool gate_listen(Gate *gate, const char *host, uint16_t *port, GError **error);

void gate_admit(Gate *gate, int64_t invitation, const Key *public);

/* Also silences the connections that it has already let in. */
void gate_bar(Gate *gate, int64_t invitation);

typedef struct {
    Sender sender;
    bool closed; /* the connection ended or broke the protocol, and there is no message */
    Message message;
} Arrival;

/* Never blocks. If it gives an arrival, clear its message afterwards. */
bool gate_receive(Gate *gate, Arrival *arrival);

/* Ask last of all before the loop sleeps: a send can swallow the wake-up for what has arrived. */
bool gate_has_mail(const Gate *gate);

/* Never blocks. A message that cannot be queued is lost. */
void gate_send(Gate *gate, Peer peer, const Message *message);
