/* From the bytes of a user's file to UTF-8. */
#pragma once

#include "base/error.h"

/* Takes UTF-8, or UTF-16 with a byte-order mark, and drops the mark. Other bytes are read in the
   character set `otherwise`, or refused if that is NULL. Newly allocated. */
char *text_decode(const char *data, size_t size, const char *otherwise, GError **error);
