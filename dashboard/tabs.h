/* Browser tabs that compute. Each gets a worker of its own in this process, with the tab as its
   device. That worker joins with the tab's invitation, so it is audited and revoked like any other.
 */
#pragma once

#include "coordinator/http/socket.h"
#include "coordinator/invitations.h"

typedef struct Tabs Tabs;

Tabs *tabs_new(uv_loop_t *loop, const Invitations *invitations);

/* Once the server is gone. */
void tabs_free(Tabs *tabs);

const SocketHandler *tabs_handler(const Tabs *tabs);
