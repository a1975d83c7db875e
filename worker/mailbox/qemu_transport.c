/* Each core is a bare RV32IMC machine in a QEMU of its own, running the image that riscv/ builds.
   Its RAM is the shared file, and its serial port is the bell. */
#include <unistd.h>

#include "worker/mailbox/hosted.h"
#include "worker/mailbox/mailbox.h"

#define QEMU "qemu-system-riscv32"

/* QEMU's machine wants room for a device tree, which the core never looks at. */
#define RAM_MEBIBYTES 4

/* The image has the greeting after its first instruction. */
enum { GREETING_AT = 4 };

static_assert(BELL_DESCRIPTOR == 0 && MEMORY_DESCRIPTOR == 1, "QEMU's arguments name them");

static void become_core(void *memory [[maybe_unused]], const char *qemu) {
    execl(qemu, QEMU, "-nodefaults", "-no-user-config", "-display", "none", "-bios", "none",
          "-accel", "tcg,tb-size=16", "-machine", "virt,memory-backend=ram", "-object",
          "memory-backend-file,id=ram,share=on,mem-path=/proc/self/fd/1,size=" G_STRINGIFY(
              RAM_MEBIBYTES) "M",
          "-chardev", "socket,id=bell,fd=0", "-serial", "chardev:bell", nullptr);
}

static GBytes *read_image(const char *path, GError **error) {
    g_autoptr(GError) cause = nullptr;
    g_autoptr(GMappedFile) file = g_mapped_file_new(path, false, &cause);
    if (!file) {
        error_set(error, ERROR_BAD_INPUT, "cannot read the cores' image: %s", cause->message);
        return nullptr;
    }
    const char *bytes = g_mapped_file_get_contents(file);
    size_t size = g_mapped_file_get_length(file);
    uint32_t greeting = CORE_GREETING;
    if (size < GREETING_AT + sizeof greeting || size > MAILBOX_AT ||
        memcmp(bytes + GREETING_AT, &greeting, sizeof greeting) != 0) {
        error_set(error, ERROR_BAD_INPUT,
                  "%s is not this release's RISC-V core, which `make riscv-core` builds", path);
        return nullptr;
    }
    return g_bytes_new(bytes, size);
}

static Transport *open_qemu(unsigned cores, const char *image, GError **error) {
    g_autofree char *qemu = g_find_program_in_path(QEMU);
    if (!qemu) {
        error_set(error, ERROR_BAD_INPUT,
                  "cannot find " QEMU ", which is in Debian's package qemu-system-misc");
        return nullptr;
    }
    Hosting hosting = {
        .image = read_image(image, error),
        .memory_bytes = RAM_MEBIBYTES << 20,
        .become_core = become_core,
    };
    if (!hosting.image) {
        return nullptr;
    }
    hosting.program = g_steal_pointer(&qemu);
    return hosted_open(&qemu_transport, cores, hosting, error);
}

const TransportType qemu_transport = {
    .name = "qemu",
    .description = "RV32IMC under QEMU",
    .needs_image = true,
    .open = open_qemu,
    HOSTED_FUNCTIONS,
};
