/* libcurl, loaded on first use. Linking it would load some twenty libraries at every start, which
   takes longer than all that `ulam run` does for a small job. */
#pragma once

#include <curl/curl.h>

#include "base/error.h"

#define CURL_FUNCTIONS(X)                                                                          \
    X(easy_init)                                                                                   \
    X(easy_setopt)                                                                                 \
    X(easy_perform)                                                                                \
    X(easy_getinfo)                                                                                \
    X(easy_strerror)                                                                               \
    X(easy_cleanup)                                                                                \
    X(slist_append)                                                                                \
    X(slist_free_all)

typedef struct {
#define DECLARE(name) typeof(curl_##name) *(name);
    CURL_FUNCTIONS(DECLARE)
#undef DECLARE
} Curl;

/* Empty until curl_load has succeeded. */
extern Curl curl;

bool curl_load(GError **error);
