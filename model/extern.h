/* Externs: functions that a model declares and that a worker's owner provides. Freestanding.

   A call works on a frame of f64 words: the arguments, then the results, then one that is 1 if the
   call succeeded. The program fills in NaN for the results and 0 for that last word, so a call that
   fails need change nothing. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

enum {
    LONGEST_EXTERN_NAME = 63,
    MOST_EXTERNS = 16,          /* in one model, and on one worker */
    MOST_EXTERN_NUMBERS = 4096, /* among one call's arguments, and among its results */
};

#define DEFAULT_EXTERN_SECONDS 600.0

typedef struct {
    char name[LONGEST_EXTERN_NAME + 1];
    uint32_t argument_count; /* these two count each element of an array */
    uint32_t result_count;
    double seconds; /* after which a call is taken to hang */
} Extern;

static inline uint32_t extern_frame_words(const Extern *callee) {
    return callee->argument_count + callee->result_count + 1;
}

/* Up to 64 calls at once. Word i of a lane's frame is frames[i * stride + lane]. */
typedef struct {
    const Extern *callee;
    uint64_t *frames;
    uint32_t stride;
    uint64_t lanes; /* a bit for each that takes part */
} ExternCall;

/* Whoever makes the calls for a back end starts its own struct with this. */
typedef struct Caller Caller;
struct Caller {
    /* Returns false if the run is to stop. */
    bool (*call)(Caller *self, ExternCall call);
    const char *fault; /* what became of the first call that failed, or NULL */
};

/* The `immediate` of an OP_EXTERN holds the extern's number above that of the frame's local. */
enum { EXTERN_NUMBER_SHIFT = 32 };

static inline uint32_t extern_number_in(uint64_t immediate) {
    return (uint32_t)(immediate >> EXTERN_NUMBER_SHIFT);
}

static inline uint32_t extern_local_in(uint64_t immediate) {
    return (uint32_t)immediate;
}

/* It must do as a symbol in a library, and in a message. */
static inline bool is_extern_name(const char *name) {
    unsigned length = 0;
    for (char c = 0; (c = name[length]); length++) {
        bool is_letter = (c >= 'a' && c <= 'z') || (c >= 'A' && c <= 'Z') || c == '_';
        bool is_digit = c >= '0' && c <= '9';
        if (length == LONGEST_EXTERN_NAME || !(is_letter || (is_digit && length > 0))) {
            return false;
        }
    }
    return length > 0;
}
