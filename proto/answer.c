#include "proto/answer.h"

#include "proto/result.h"

Answer answer_refusal(AnswerStatus status, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    g_autofree char *message = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    return (Answer){status, json_pack("{so}", "error", value_of_text(message))};
}

Answer answer_of_error(const GError *error) {
    bool bad_input = g_error_matches(error, ULAM_ERROR, ERROR_BAD_INPUT);
    return answer_refusal(bad_input ? ANSWER_BAD_INPUT : ANSWER_FAILED, "%s", error->message);
}

Answer answer_of_diagnostic(const Diagnostic *diagnostic) {
    g_autofree char *message = diagnostic_format(diagnostic);
    Answer answer = answer_refusal(ANSWER_BAD_INPUT, "%s", message);
    if (diagnostic->line > 0) {
        json_object_set_new(answer.body, "line", json_integer(diagnostic->line));
        json_object_set_new(answer.body, "column", json_integer(diagnostic->column));
    }
    return answer;
}

bool answer_is_refusal(const Answer *answer) {
    return answer->status != ANSWER_OK && answer->status != ANSWER_CREATED;
}

const char *answer_error(const Answer *answer) {
    return json_string_value(json_object_get(answer->body, "error")) ?: "no reason was given";
}

bool result_has_ended(const json_t *result) {
    const char *state = json_string_value(json_object_get(result, "state"));
    return g_strcmp0(state, job_state_name(JOB_DONE)) == 0 ||
           g_strcmp0(state, job_state_name(JOB_FAILED)) == 0 ||
           g_strcmp0(state, job_state_name(JOB_CANCELLED)) == 0;
}

void answer_clear(Answer *answer) {
    g_clear_pointer(&answer->body, json_decref);
}
