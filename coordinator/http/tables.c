#include "coordinator/http/tables.h"

#include "coordinator/http/exhibits.h"

typedef struct {
    Exchange *exchange;
    GBytes *table;
    char *columns;
    DecimalMark mark;
    GBytes *answer;
} TableErrand;

static bool read_table(void *data, GError **error) {
    TableErrand *errand = data;
    size_t size = 0;
    const char *text = g_bytes_get_data(errand->table, &size);
    json_t *found =
        sheet_read(text ?: "", size, (SheetRequest){errand->columns, errand->mark}, error);
    errand->answer = found ? bytes_of_json(found) : nullptr;
    return errand->answer != nullptr;
}

static void send_answer(void *data, const GError *error) {
    g_autofree TableErrand *errand = data;
    if (error) {
        exchange_answer(errand->exchange, answer_of_error(error));
    } else {
        exchange_send(errand->exchange, "application/json", errand->answer);
    }
    g_bytes_unref(errand->table);
    g_bytes_unref(errand->answer);
    g_free(errand->columns);
}

void table_send(Clerk *clerk, GBytes *table, SheetRequest request, Exchange *exchange) {
    char *columns = request.columns ? g_utf8_make_valid(request.columns, -1) : nullptr;
    TableErrand errand = {exchange, g_bytes_ref(table), columns, .mark = request.mark};
    clerk_compute(clerk, read_table, send_answer, g_memdup2(&errand, sizeof errand));
}
