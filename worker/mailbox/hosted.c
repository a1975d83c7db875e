#include "worker/mailbox/hosted.h"

#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <stdatomic.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/wait.h>

#include "worker/mailbox/mailbox.h"

/* For all the cores together to obey their null jobs. */
enum { FAREWELL_MILLISECONDS = 200 };

typedef struct {
    int file;
    void *memory;
    pid_t process; /* 0 while it is halted */
} HostedCore;

typedef struct {
    Transport transport;
    Hosting hosting;
    HostedCore *cores;
    struct pollfd *bells; /* by core; -1 when no process holds the other end */
} Hosted;

static bool fail_to(const char *action, GError **error) {
    return error_set(error, ERROR_FAILED, "cannot %s a mailbox core: %s", action,
                     g_strerror(errno));
}

static bool make_memory(HostedCore *core, size_t bytes) {
    core->file = memfd_create("mailbox core", MFD_CLOEXEC);
    if (core->file < 0 || ftruncate(core->file, (off_t)bytes) != 0) {
        return false;
    }
    core->memory = mmap(nullptr, CORE_BYTES, PROT_READ | PROT_WRITE, MAP_SHARED, core->file, 0);
    return core->memory != MAP_FAILED;
}

Transport *hosted_open(const TransportType *type, unsigned cores, Hosting hosting, GError **error) {
    Hosted *self = g_new(Hosted, 1);
    *self = (Hosted){{type, 0}, hosting, g_new(HostedCore, cores), g_new(struct pollfd, cores)};
    while (self->transport.cores < cores) {
        unsigned core = self->transport.cores++;
        self->cores[core] = (HostedCore){.memory = MAP_FAILED};
        self->bells[core] = (struct pollfd){.fd = -1, .events = POLLIN};
        if (!make_memory(&self->cores[core], hosting.memory_bytes)) {
            fail_to("make the memory of", error);
            hosted_close(&self->transport);
            return nullptr;
        }
    }
    return &self->transport;
}

static void close_descriptor(int *descriptor) {
    if (*descriptor >= 0) {
        close(*descriptor);
    }
    *descriptor = -1;
}

static void halt(Hosted *self, unsigned core) {
    pid_t process = self->cores[core].process;
    if (process > 0) {
        kill(process, SIGKILL);
        TEMP_FAILURE_RETRY(waitpid(process, nullptr, 0));
    }
    self->cores[core].process = 0;
    close_descriptor(&self->bells[core].fd);
}

bool hosted_load(Transport *transport, unsigned core, GError **error [[maybe_unused]]) {
    Hosted *self = (Hosted *)transport;
    halt(self, core);
    GBytes *image = self->hosting.image;
    if (image) {
        memcpy(self->cores[core].memory, g_bytes_get_data(image, nullptr), g_bytes_get_size(image));
    }
    return true;
}

/* The core outlives neither its host nor the host's sockets and locks. A signal to the whole
   process group is the host's to act on, so it stays blocked. */
static void run_core(const Hosted *self, const HostedCore *core, int bell, pid_t host) {
    prctl(PR_SET_PDEATHSIG, SIGKILL);
    prctl(PR_SET_NAME, "ulam-core");
    int memory = fcntl(core->file, F_DUPFD, STDERR_FILENO + 1);
    if (getppid() == host && dup2(bell, BELL_DESCRIPTOR) >= 0 &&
        dup2(memory, MEMORY_DESCRIPTOR) >= 0) {
        closefrom(STDERR_FILENO + 1);
        self->hosting.become_core(core->memory, self->hosting.program);
    }
    _exit(0);
}

bool hosted_start(Transport *transport, unsigned core, GError **error) {
    Hosted *self = (Hosted *)transport;
    int ends[2];
    if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends) != 0) {
        return fail_to("connect", error);
    }
    sigset_t all;
    sigset_t before;
    sigfillset(&all);
    pthread_sigmask(SIG_SETMASK, &all, &before);
    pid_t host = getpid();
    pid_t process = fork();
    if (process == 0) {
        run_core(self, &self->cores[core], ends[1], host);
    }
    bool started = process > 0 || fail_to("start", error);
    pthread_sigmask(SIG_SETMASK, &before, nullptr);
    close(ends[1]);
    self->cores[core].process = MAX(process, 0);
    self->bells[core].fd = ends[0];
    return started;
}

static _Atomic uint32_t *words_at(const Hosted *self, unsigned core, uint32_t offset) {
    return (void *)((char *)self->cores[core].memory + offset);
}

bool hosted_read(Transport *transport, unsigned core, uint32_t offset, void *data, uint32_t size) {
    const Hosted *self = (Hosted *)transport;
    const _Atomic uint32_t *words = words_at(self, core, offset);
    for (size_t i = 0; i < size / sizeof(uint32_t); i++) {
        uint32_t word = atomic_load_explicit(&words[i], memory_order_relaxed);
        memcpy((char *)data + i * sizeof word, &word, sizeof word);
    }
    atomic_thread_fence(memory_order_acquire);
    return self->cores[core].process == 0 || self->bells[core].fd >= 0;
}

void hosted_write(Transport *transport, unsigned core, uint32_t offset, const void *data,
                  uint32_t size) {
    _Atomic uint32_t *words = words_at((Hosted *)transport, core, offset);
    atomic_thread_fence(memory_order_release);
    for (size_t i = 0; i < size / sizeof(uint32_t); i++) {
        uint32_t word = 0;
        memcpy(&word, (const char *)data + i * sizeof word, sizeof word);
        atomic_store_explicit(&words[i], word, memory_order_relaxed);
    }
}

/* If the socket is full, the core has rings enough to wake it. */
void hosted_ring(Transport *transport, unsigned core) {
    send(((Hosted *)transport)->bells[core].fd, "", 1, MSG_DONTWAIT | MSG_NOSIGNAL);
}

void hosted_wait(Transport *transport, int most_milliseconds) {
    Hosted *self = (Hosted *)transport;
    if (poll(self->bells, transport->cores, most_milliseconds) <= 0) {
        return;
    }
    for (struct pollfd *bell = self->bells; bell < self->bells + transport->cores; bell++) {
        char rings[256];
        if (bell->revents && TEMP_FAILURE_RETRY(read(bell->fd, rings, sizeof rings)) <= 0) {
            close_descriptor(&bell->fd);
        }
    }
}

void hosted_close(Transport *transport) {
    Hosted *self = (Hosted *)transport;
    int64_t deadline = g_get_monotonic_time() + FAREWELL_MILLISECONDS * G_TIME_SPAN_MILLISECOND;
    for (unsigned core = 0; core < transport->cores; core++) {
        while (self->bells[core].fd >= 0 && g_get_monotonic_time() < deadline) {
            hosted_wait(transport, FAREWELL_MILLISECONDS);
        }
        halt(self, core);
        if (self->cores[core].memory != MAP_FAILED) {
            munmap(self->cores[core].memory, CORE_BYTES);
        }
        close_descriptor(&self->cores[core].file);
    }
    g_bytes_unref(self->hosting.image);
    g_free(self->hosting.program);
    g_free(self->cores);
    g_free(self->bells);
    g_free(self);
}
