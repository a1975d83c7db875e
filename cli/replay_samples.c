#include "cli/replay_samples.h"

#include <stdio.h>
#include <string.h>

#include "proto/plan.h"
#include "report/table.h"

/* Rows are gathered up to so many cells: a piece of a CSV, or all of any other format. */
enum { MOST_CELLS_HELD = 1000000, CSV_PIECE_CELLS = 10000 };

typedef struct {
    Format format;
    json_t *rows;
    GPtrArray *columns; /* as in the first row */
    uint64_t sample;
    size_t cells;
    bool has_heading;
    GError *error;
} Lister;

static bool is_also_output(const Replay *replay, const char *name) {
    for (size_t i = 0; i < replay->value_count; i++) {
        if (replay->values[i].role == ROLE_OUTPUT && strcmp(replay->values[i].name, name) == 0) {
            return true;
        }
    }
    return false;
}

/* The model may well have a `sample` or an `invalid` of its own. */
static void set_cell(json_t *row, const char *name, json_t *value) {
    g_autofree char *column =
        g_strconcat(json_object_get(row, name) ? "model." : "", name, nullptr);
    json_object_set_new(row, column, value);
}

static json_t *row_of(const Replay *replay, uint64_t sample) {
    json_t *row =
        json_pack("{so si}", "sample", value_of_count(sample), "invalid", replay->invalid);
    for (size_t i = 0; i < replay->value_count; i++) {
        const ReplayValue *value = &replay->values[i];
        bool is_output = value->role == ROLE_OUTPUT;
        if (!is_output && (value->role == ROLE_VARIABLE || is_also_output(replay, value->name))) {
            continue;
        }
        for (size_t j = 0; j < (size_t)value->shape.rows * value->shape.columns; j++) {
            g_autofree char *name = replay_element_name(value, j);
            set_cell(row, name,
                     is_output && replay->invalid ? json_null()
                                                  : value_of_number(value->values[j]));
        }
    }
    return row;
}

static void print_piece(Lister *lister) {
    g_autoptr(Table) table =
        table_of_rows(lister->rows, (const char *const *)lister->columns->pdata);
    g_autofree char *csv = table_csv(table);
    fputs(lister->has_heading ? strchr(csv, '\n') + 1 : csv, stdout);
    lister->has_heading = true;
    lister->cells = 0;
    json_array_clear(lister->rows);
}

static void take_sample(void *data, const Replay *replay) {
    Lister *lister = data;
    if (lister->error) {
        return;
    }
    if (replay->out_of_turns) {
        g_autofree char *fault = plan_describe_fault(replay, lister->sample);
        error_set(&lister->error, ERROR_FAILED, "%s", fault);
        return;
    }
    json_t *row = row_of(replay, lister->sample++);
    for (void *cell = json_object_iter(row); cell && lister->sample == 1;
         cell = json_object_iter_next(row, cell)) {
        g_ptr_array_add(lister->columns, g_strdup(json_object_iter_key(cell)));
    }
    json_array_append_new(lister->rows, row);
    lister->cells += lister->columns->len;
    if (lister->format == FORMAT_CSV && lister->cells >= CSV_PIECE_CELLS) {
        print_piece(lister);
    } else if (lister->cells > MOST_CELLS_HELD) {
        error_set(&lister->error, ERROR_BAD_INPUT,
                  "that is over %d numbers, which only --csv can print", MOST_CELLS_HELD);
    }
}

static bool has_had_enough(void *data) {
    return ((const Lister *)data)->error || ferror(stdout);
}

/* A range has no caller for externs, but a model with any has only a sample or two in a stream. */
static bool show_samples(Model *model, uint64_t seed, uint64_t count, const Onlooker *onlooker,
                         Diagnostic *fault) {
    if (model_stream_length(model) > 2) {
        return model_replay_range(model, seed, 0, count, onlooker, fault);
    }
    for (uint64_t sample = 0; sample < count && !has_had_enough(onlooker->data); sample++) {
        g_autoptr(Replay) replay = model_replay(model, seed, sample, fault);
        if (!replay) {
            return false;
        }
        take_sample(onlooker->data, replay);
    }
    return true;
}

bool replay_samples(Model *model, uint64_t seed, uint64_t count, Format format, GError **error) {
    g_autoptr(json_t) rows = json_array();
    g_autoptr(GPtrArray) columns = g_ptr_array_new_null_terminated(1, g_free, true);
    Lister lister = {format, rows, .columns = columns};
    Onlooker onlooker = {take_sample, has_had_enough, &lister};
    g_auto(Diagnostic) fault = {};
    count = MIN(count, model_grid_points(model) ?: count);
    if (!show_samples(model, seed, count, &onlooker, &fault)) {
        return error_set(error, ERROR_BAD_INPUT, "%s", fault.message);
    }
    if (lister.error) {
        g_propagate_error(error, lister.error);
        return false;
    }
    if (format == FORMAT_CSV) {
        print_piece(&lister);
    } else {
        print_rows(rows, (const char *const *)columns->pdata, format);
    }
    return true;
}
