/* Each core is a process that runs core.c on 32 KiB of shared memory. */
#include <sys/socket.h>

#include "worker/mailbox/core.h"
#include "worker/mailbox/hosted.h"

/* Its code and stack lie elsewhere, but it gives a program no more room than riscv/core.ld does. */
enum { CODE_BYTES = 0x2000 };

static void ring_host(void *context [[maybe_unused]]) {
    send(BELL_DESCRIPTOR, "", 1, MSG_DONTWAIT | MSG_NOSIGNAL);
}

static void wait_for_host(void *context [[maybe_unused]]) {
    char rings[256];
    if (TEMP_FAILURE_RETRY(read(BELL_DESCRIPTOR, rings, sizeof rings)) <= 0) {
        _exit(0);
    }
}

static void become_core(void *memory, const char *program [[maybe_unused]]) {
    core_serve((void *)((char *)memory + MAILBOX_AT), MAILBOX_AT - CODE_BYTES,
               &(Bell){.ring = ring_host, .wait = wait_for_host});
}

static Transport *open_processes(unsigned cores, const char *image [[maybe_unused]],
                                 GError **error) {
    Hosting hosting = {.memory_bytes = CORE_BYTES, .become_core = become_core};
    return hosted_open(&process_transport, cores, hosting, error);
}

const TransportType process_transport = {
    .name = "process",
    .description = "as processes",
    .open = open_processes,
    HOSTED_FUNCTIONS,
};
