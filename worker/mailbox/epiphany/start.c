/* A mailbox core on the Epiphany. NOT RUN: see docs/mailbox.md. The SDK's internal.ldf keeps all
   code in the core's own memory, from address 0, and puts the stack at the top. */
#include "worker/mailbox/core.h"

extern char end[]; /* of the code and data; from the linker script */

/* Its own memory is all that a waiting core reads, so spinning holds up no other. */
static void do_nothing(void *context) {
    (void)context;
}

int main(void) {
    uint32_t used = (uintptr_t)end;
    core_serve((Mailbox *)MAILBOX_AT, used < MAILBOX_AT ? MAILBOX_AT - used : 0,
               &(Bell){.ring = do_nothing, .wait = do_nothing});
    return 0;
}
