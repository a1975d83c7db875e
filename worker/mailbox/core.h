/* The program that a core runs. Freestanding: it has no heap and no static data. */
#pragma once

#include "worker/mailbox/mailbox.h"

/* What a core's platform supplies. A ring is only a hint to look at the mailbox, so a platform
   whose cores may spin can leave both functions empty. */
typedef struct {
    void (*ring)(void *context); /* the host's bell */
    void (*wait)(void *context); /* until the host has rung since the last call, or sooner */
    void *context;
} Bell;

/* Runs jobs until the null job. The `room` bytes before the mailbox are free for a program. */
void core_serve(Mailbox *mailbox, uint32_t room, const Bell *bell);
