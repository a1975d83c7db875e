/* The one error domain. A message names the cause and the place, and is fit to show to a user. */
#pragma once

#include <glib.h>

#define ULAM_ERROR ulam_error_quark()

typedef enum {
    ERROR_FAILED,    /* the request was sound, but could not be carried out */
    ERROR_BAD_INPUT, /* a job, an option or a message is at fault */
    ERROR_CANCELLED,
} ErrorCode;

GQuark ulam_error_quark(void);

/* Sets `error` and returns false, so that a caller can `return error_set(...)`. */
bool error_set(GError **error, ErrorCode code, const char *format, ...) G_GNUC_PRINTF(3, 4);

static inline bool error_cancelled(GError **error) {
    return error_set(error, ERROR_CANCELLED, "the run was cancelled");
}
