/* Shows a place in the source: its line and column, and the line itself with a caret. */
#include <string.h>

#include "model/context.h"

/* How many characters of a long line are shown on each side of the caret. */
enum { REACH = 70 };

static int display_width(gunichar character) {
    if (g_unichar_iszerowidth(character)) {
        return 0;
    }
    return g_unichar_iswide(character) ? 2 : 1;
}

/* Tabs and control characters become spaces: they would move the caret or drive a terminal. */
static char *excerpt_of(const char *line, const char *caret, glong characters_before) {
    GString *out = g_string_new("    ");
    const char *next = line;
    if (characters_before > REACH) {
        next = g_utf8_offset_to_pointer(caret, -REACH);
        g_string_append(out, "...");
    }
    int indent = (int)out->len;
    int after = 0;
    for (; *next && *next != '\n' && *next != '\r' && after < REACH;
         next = g_utf8_next_char(next)) {
        gunichar character = g_utf8_get_char(next);
        character = g_unichar_isprint(character) ? character : ' ';
        g_string_append_unichar(out, character);
        if (next < caret) {
            indent += display_width(character);
        } else {
            after++;
        }
    }
    g_string_append_printf(out, "%s\n%*s^\n", after == REACH ? "..." : "", indent, "");
    return g_string_free(out, false);
}

Diagnostic diagnostic_at(Place place, const char *message) {
    if (!place.source) {
        return (Diagnostic){.message = g_strdup(message), .excerpt = g_strdup("")};
    }
    const char *caret = place.source->text + place.offset;
    const char *line = place.source->text;
    uint32_t number = 1;
    for (const char *next = line; next < caret; next++) {
        if (*next == '\n' || (*next == '\r' && next[1] != '\n')) {
            line = next + 1;
            number++;
        }
    }
    glong before = g_utf8_pointer_to_offset(line, caret);
    return (Diagnostic){
        .line = number,
        .column = (uint32_t)before + 1,
        .message = g_strdup(message),
        .excerpt = excerpt_of(line, caret, before),
    };
}

char *diagnostic_format(const Diagnostic *diagnostic) {
    if (diagnostic->line == 0) {
        return g_strdup(diagnostic->message);
    }
    return g_strchomp(g_strdup_printf("line %u, column %u: %s\n%s", diagnostic->line,
                                      diagnostic->column, diagnostic->message,
                                      diagnostic->excerpt));
}

void diagnostic_clear(Diagnostic *diagnostic) {
    g_free(diagnostic->message);
    g_free(diagnostic->excerpt);
    *diagnostic = (Diagnostic){};
}
