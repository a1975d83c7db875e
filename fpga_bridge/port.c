#include "fpga_bridge/port.h"

#include <fcntl.h>
#include <libserialport.h>
#include <poll.h>
#include <pty.h>
#include <stdio.h>
#include <sys/file.h>
#include <termios.h>

#include "fpga_bridge/protocol.h"

#define PSEUDO_TERMINALS "/dev/pts/"

struct Port {
    struct sp_port *real; /* NULL for a pseudo-terminal */
    int descriptor;
};

static bool cannot_open(const char *path, const char *reason, GError **error) {
    return error_set(error, ERROR_BAD_INPUT, "cannot open the serial port %s: %s", path, reason);
}

static bool open_real(Port *port, const char *path, GError **error) {
    if (sp_get_port_by_name(path, &port->real) != SP_OK) {
        return cannot_open(path, "it is not a serial port", error);
    }
    if (sp_open(port->real, SP_MODE_READ_WRITE) != SP_OK) {
        return cannot_open(path, g_strerror(sp_last_error_code()), error);
    }
    return sp_get_port_handle(port->real, &port->descriptor) == SP_OK;
}

static bool set_up_real(struct sp_port *real) {
    return sp_set_baudrate(real, SERIAL_BAUD) == SP_OK && sp_set_bits(real, 8) == SP_OK &&
           sp_set_parity(real, SP_PARITY_NONE) == SP_OK && sp_set_stopbits(real, 1) == SP_OK &&
           sp_set_flowcontrol(real, SP_FLOWCONTROL_NONE) == SP_OK;
}

/* libserialport refuses these, as they have no modem lines. */
static bool open_pseudo_terminal(Port *port, const char *path, GError **error) {
    port->descriptor = open(path, O_RDWR | O_NOCTTY | O_NONBLOCK | O_CLOEXEC);
    return port->descriptor >= 0 || cannot_open(path, g_strerror(errno), error);
}

static bool set_up_pseudo_terminal(int descriptor) {
    struct termios settings;
    if (tcgetattr(descriptor, &settings) != 0) {
        return false;
    }
    cfmakeraw(&settings);
    cfsetspeed(&settings, B1000000);
    return tcsetattr(descriptor, TCSANOW, &settings) == 0;
}

static bool has_board_speed(int descriptor) {
    struct termios settings;
    return tcgetattr(descriptor, &settings) == 0 && cfgetospeed(&settings) == B1000000;
}

static Port *open_port(const char *path, bool is_again, GError **error) {
    g_autofree char *target = realpath(path, nullptr);
    if (!target) {
        cannot_open(path, g_strerror(errno), error);
        return nullptr;
    }
    g_autoptr(Port) port = g_new(Port, 1);
    *port = (Port){.descriptor = -1};
    bool is_pseudo = g_str_has_prefix(target, PSEUDO_TERMINALS);
    if (!(is_pseudo ? open_pseudo_terminal : open_real)(port, path, error)) {
        return nullptr;
    }
    /* A dead simulator's number soon goes to someone's terminal. */
    if (is_pseudo && is_again && !has_board_speed(port->descriptor)) {
        return nullptr;
    }
    if (flock(port->descriptor, LOCK_EX | LOCK_NB) != 0) {
        cannot_open(path, "another process is using it", error);
        return nullptr;
    }
    if (!(is_pseudo ? set_up_pseudo_terminal(port->descriptor) : set_up_real(port->real))) {
        cannot_open(path, "it cannot be set to 1,000,000 baud", error);
        return nullptr;
    }
    tcflush(port->descriptor, TCIOFLUSH);
    return g_steal_pointer(&port);
}

Port *port_open(const char *path, GError **error) {
    return open_port(path, false, error);
}

Port *port_reopen(const char *path) {
    return open_port(path, true, nullptr);
}

static bool make_link(const char *link, const char *target, GError **error) {
    g_autofree char *old_target = g_file_read_link(link, nullptr);
    if (old_target && g_str_has_prefix(old_target, PSEUDO_TERMINALS)) {
        unlink(link);
    }
    return symlink(target, link) == 0 ||
           error_set(error, ERROR_BAD_INPUT, "cannot make the link %s: %s", link,
                     g_strerror(errno));
}

/* The host's end stays open here, so that the line stays up between two hosts. */
int port_simulate(const char *link, GError **error) {
    int line = -1;
    int far_end = -1;
    if (openpty(&line, &far_end, nullptr, nullptr, nullptr) != 0 ||
        !set_up_pseudo_terminal(far_end) || fcntl(line, F_SETFL, O_NONBLOCK) != 0) {
        error_set(error, ERROR_FAILED, "cannot make a pseudo-terminal: %s", g_strerror(errno));
        return -1;
    }
    if (link && !make_link(link, ptsname(line), error)) {
        return -1;
    }
    printf("serial:%s\n", link ?: ptsname(line));
    fflush(stdout);
    return line;
}

void port_close(Port *port) {
    if (port->real) {
        sp_close(port->real);
        sp_free_port(port->real);
    } else if (port->descriptor >= 0) {
        close(port->descriptor);
    }
    g_free(port);
}

static bool is_passing(int cause) {
    return cause == EAGAIN || cause == EINTR;
}

bool port_write(Port *port, const void *data, size_t size) {
    return write(port->descriptor, data, size) >= 0 || is_passing(errno);
}

ssize_t port_read(Port *port, void *data, size_t room, int milliseconds) {
    struct pollfd wanted = {.fd = port->descriptor, .events = POLLIN};
    if (poll(&wanted, 1, milliseconds) <= 0) {
        return 0;
    }
    ssize_t size = read(port->descriptor, data, room);
    if (size > 0) {
        return size;
    }
    return size < 0 && is_passing(errno) ? 0 : -1;
}
