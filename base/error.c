#include "base/error.h"

GQuark ulam_error_quark(void) {
    return g_quark_from_static_string("ulam");
}

bool error_set(GError **error, ErrorCode code, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    g_propagate_error(error, g_error_new_valist(ULAM_ERROR, (int)code, format, arguments));
    va_end(arguments);
    return false;
}
