/* cmocka, and what every unit test shares. */
#pragma once

#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>
#include <glib.h>
#include <math.h>
#include <string.h>

#define TEST(name) static void name(void **state [[maybe_unused]])

#define assert_near(value, expected, allowed)                                                      \
    check_near((value), (expected), (allowed), #value, __FILE__, __LINE__)

#define assert_contains(text, part) check_contains((text), (part), __FILE__, __LINE__)

static inline void check_near(double value, double expected, double allowed, const char *what,
                              const char *file, int line) {
    if (value != expected && !(fabs(value - expected) <= allowed)) {
        print_error("%s is %.17g, not within %.3g of %.17g\n", what, value, allowed, expected);
        _fail(file, line);
    }
}

static inline void check_contains(const char *text, const char *part, const char *file, int line) {
    if (!text || !strstr(text, part)) {
        print_error("\"%s\" is not in \"%s\"\n", part, text ? text : "(null)");
        _fail(file, line);
    }
}

/* Whether `make test-long` asked for the slow, full version of each check. */
static inline bool long_tests(void) {
    return g_getenv("ULAM_LONG_TESTS") != nullptr;
}
