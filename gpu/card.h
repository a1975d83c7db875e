/* One NVIDIA card: what it is, and a session with it that can be ended and begun afresh. */
#pragma once

#include <stdint.h>

#include "gpu/api.h"

enum { LAUNCHES_IN_FLIGHT = 2 };

typedef struct {
    Driver driver;
    Rtc rtc;
    int handle;
    char name[128];
    int architecture; /* 90 for sm_90 */
    int multiprocessors;
    int resident_threads;

    CardContext context; /* NULL between sessions */
    CardQueue launches;
    CardQueue signals; /* overtakes the launches */
    CardEvent finished[LAUNCHES_IN_FLIGHT];
} Card;

/* 0 if there is no driver. */
unsigned card_count(void);

/* As DeviceType's `identify`. */
uint64_t card_identify(unsigned number);

/* Fills a zeroed card. It begins no session, which is the slow part. */
bool card_probe(Card *card, int number, GError **error);

/* Begins a session if there is none, and makes it the calling thread's. */
bool card_enter(Card *card, GError **error);

/* Ends the session. With it goes all that it loaded and allocated, and most kinds of fault. */
void card_leave(Card *card);

/* Calls the driver. An error reads "cannot DOING: why". */
#define CARD_CALL(card, doing, error, function, ...)                                               \
    driver_check(&(card)->driver, (card)->driver.function(__VA_ARGS__), doing, error)
