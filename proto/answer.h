/* What a coordinator says to a request, whether it came over HTTP or from its own process. */
#pragma once

#include "model/model.h"
#include "proto/value.h"

/* The numbers are HTTP's. */
typedef enum {
    ANSWER_OK = 200,
    ANSWER_CREATED = 201,
    ANSWER_BAD_INPUT = 400,
    ANSWER_UNAUTHORIZED = 401,
    ANSWER_FORBIDDEN = 403,
    ANSWER_NOT_FOUND = 404,
    ANSWER_WRONG_METHOD = 405,
    ANSWER_CONFLICT = 409,
    ANSWER_LENGTH_REQUIRED = 411,
    ANSWER_TOO_LARGE = 413,
    ANSWER_TOO_MANY = 429,
    ANSWER_FAILED = 500,
    ANSWER_UNREACHABLE = 503,
} AnswerStatus;

/* It owns its body. That of a refusal has `error`, and for a model `line` and `column`. */
typedef struct {
    AnswerStatus status;
    json_t *body;
} Answer;

Answer answer_refusal(AnswerStatus status, const char *format, ...) G_GNUC_PRINTF(2, 3);
Answer answer_of_error(const GError *error);
Answer answer_of_diagnostic(const Diagnostic *diagnostic);

bool answer_is_refusal(const Answer *answer);

/* Never NULL. */
const char *answer_error(const Answer *answer);

/* Whether a result is of a job that is done, failed or cancelled. Takes any JSON, or NULL. */
bool result_has_ended(const json_t *result);

void answer_clear(Answer *answer);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Answer, answer_clear)
