/* A mailbox core on QEMU's `virt` machine, in machine mode, with no library under it. */
#include <stddef.h>

#include "worker/mailbox/core.h"

#define UART ((volatile uint8_t *)0x10000000)
#define PLIC_PRIORITIES ((volatile uint32_t *)0x0c000000)
#define PLIC_ENABLED ((volatile uint32_t *)0x0c002000)
#define PLIC_CLAIM ((volatile uint32_t *)0x0c200004)
#define POWER ((volatile uint32_t *)0x00100000)

enum { UART_DATA = 0, UART_INTERRUPTS = 1, UART_STATUS = 5, UART_HAS_DATA = 1, UART_SOURCE = 10 };
enum { EXTERNAL_INTERRUPTS = 1 << 11, POWER_OFF = 0x5555 };

#define TEXT_OF(macro) TEXT(macro)
#define TEXT(words) #words

/* From core.ld. */
extern char program_start[];
extern Mailbox mailbox;

/* The host looks for the greeting, to know the file. */
__asm__(".section .reset, \"ax\"\n"
        ".globl reset\n"
        "reset: j 1f\n"
        ".balign 4\n"
        ".word " TEXT_OF(CORE_GREETING) "\n"
                                        "1: la sp, stack_top\n"
                                        "j start\n");

static void ring_host(void *context) {
    (void)context;
    UART[UART_DATA] = 0;
}

/* The interrupt is never taken. It only ends the sleep, and stays pending until it is claimed. */
static void wait_for_host(void *context) {
    (void)context;
    __asm__ volatile("wfi");
    uint32_t source = *PLIC_CLAIM;
    *PLIC_CLAIM = source;
    while (UART[UART_STATUS] & UART_HAS_DATA) {
        (void)UART[UART_DATA];
    }
    __asm__ volatile("fence" ::: "memory");
}

/* A trap ends here too, so that the host need not wait to learn of it. */
__attribute__((aligned(4), noreturn)) static void power_off(void) {
    for (;;) {
        *POWER = POWER_OFF;
    }
}

void start(void) {
    static const Bell bell = {.ring = ring_host, .wait = wait_for_host};
    __asm__ volatile("csrw mtvec, %0" : : "r"(power_off));
    __asm__ volatile("csrw mie, %0" : : "r"(EXTERNAL_INTERRUPTS));
    PLIC_PRIORITIES[UART_SOURCE] = 1;
    *PLIC_ENABLED = 1 << UART_SOURCE;
    UART[UART_INTERRUPTS] = UART_HAS_DATA;
    core_serve(&mailbox, (uintptr_t)&mailbox - (uintptr_t)program_start, &bell);
    power_off();
}

/* The compiler calls it to clear memory. */
void *memset(void *memory, int byte, size_t size) {
    for (size_t i = 0; i < size; i++) {
        ((volatile char *)memory)[i] = (char)byte;
    }
    return memory;
}
