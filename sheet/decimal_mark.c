#include "sheet/decimal_mark.h"

#include <string.h>

/* The first cell of each kind. */
typedef struct {
    Cell point; /* can be read with that mark alone */
    Cell comma;
    Cell doubtful; /* has another value with each */
    Cell bare;     /* has no mark */
} Evidence;

static const Evidence no_evidence = {{NO_ROW, 0}, {NO_ROW, 0}, {NO_ROW, 0}, {NO_ROW, 0}};

static bool is_found(Cell cell) {
    return cell.row != NO_ROW;
}

static void weigh(Evidence *evidence, const Grid *grid, Cell cell) {
    DecimalMark marks = grid_marks(grid, cell);
    Cell *kind = marks == MARK_POINT ? &evidence->point : &evidence->comma;
    if (marks == MARK_EITHER) {
        kind = strpbrk(grid_text(grid, cell), ".,") ? &evidence->doubtful : &evidence->bare;
    }
    if (marks != MARK_UNKNOWN && !is_found(*kind)) {
        *kind = cell;
    }
}

static DecimalMark verdict_of(const Evidence *evidence) {
    return (is_found(evidence->point) ? MARK_POINT : 0) |
           (is_found(evidence->comma) ? MARK_COMMA : 0);
}

static DecimalMark mark_of_all_columns(const Outline *outline) {
    Evidence evidence = no_evidence;
    for (size_t i = 0; i < outline->rows->len; i++) {
        Cell cell = {outline_cell(outline, i, 0).row, 0};
        for (; cell.column < grid_width(outline->grid, cell.row); cell.column++) {
            weigh(&evidence, outline->grid, cell);
        }
    }
    return verdict_of(&evidence);
}

/* Three decimals are common, and a point is the usual mark. But semicolons suggest a comma, and
   987 among numbers like 1.234 suggests thousands. */
static bool is_plainly_a_point(const Grid *grid, const Evidence *evidence) {
    char separator = grid_separator(grid);
    return strchr(grid_text(grid, evidence->doubtful), '.') && separator != ';' &&
           (separator == ',' || !is_found(evidence->bare) ||
            evidence->bare.column != evidence->doubtful.column);
}

bool find_decimal_mark(const Outline *outline, DecimalMark *mark, GError **error) {
    const Grid *grid = outline->grid;
    Evidence evidence = no_evidence;
    for (size_t i = 0; i < outline_size(outline); i++) {
        weigh(&evidence, grid, outline_cell_at(outline, i));
    }
    *mark = verdict_of(&evidence);
    if (*mark == MARK_EITHER) {
        g_autofree char *other = cell_name(evidence.point);
        return grid_refuse(grid, evidence.comma, error,
                           "is written for a decimal comma, but cell %s for a decimal point",
                           other);
    }
    if (*mark == MARK_UNKNOWN) {
        *mark = is_found(evidence.doubtful) ? mark_of_all_columns(outline) : MARK_POINT;
    }
    if (*mark == MARK_UNKNOWN && is_plainly_a_point(grid, &evidence)) {
        *mark = MARK_POINT;
    }
    return *mark == MARK_POINT || *mark == MARK_COMMA ||
           grid_refuse(grid, evidence.doubtful, error,
                       "could have decimals or thousands; set `decimal` to point or comma");
}
