/* Numbers as a spreadsheet shows them: 1,234.5, 1 234,5 €, (12.50), 5% or 1,5E-03. */
#pragma once

/* One bit each, so that a set of them says how a text can be read. */
typedef enum {
    MARK_UNKNOWN = 0,
    MARK_POINT = 1,
    MARK_COMMA = 2,
    MARK_EITHER = MARK_POINT | MARK_COMMA,
} DecimalMark;

/* The marks under which the text, which is UTF-8, is a number. */
DecimalMark numeral_marks(const char *text);

/* False if it is no finite number under that mark. */
bool numeral_read(const char *text, DecimalMark mark, double *number);

/* For text that is no number: whether it stands for one, like `N/A`, `#DIV/0!` or `<0.05`. */
bool numeral_is_spoilt(const char *text);

/* Whether any of its words is a number, as in `about 5`. */
bool numeral_is_mentioned(const char *text);
