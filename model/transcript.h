/* The calls of externs that one sample made, and what became of each. With it, a coordinator that
   has none of the user's code can replay the sample that failed a job. */
#pragma once

#include <glib.h>

#include "model/extern.h"

/* `fault` is NULL if the call succeeded. Calls are left out once the transcript is long. */
void transcript_add(GByteArray *transcript, const Extern *callee, const double *arguments,
                    const double *results, const char *fault);

/* Answers calls from a transcript. Any other call fails, with no fault to show. */
typedef struct {
    Caller caller;
    GHashTable *answers;
} Playback;

/* Takes any bytes, or NULL. */
Playback playback_of(GBytes *transcript);
void playback_clear(Playback *playback);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Playback, playback_clear)
