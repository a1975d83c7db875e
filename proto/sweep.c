#include "proto/sweep.h"

#include <string.h>

enum { MOST_SWEPT = 100 };

static bool read_swept(Swept *swept, const char *name, const json_t *values, size_t *room,
                       GError **error) {
    swept->values = g_new0(Param, json_array_size(values));
    for (size_t i = 0; i < json_array_size(values); i++) {
        Param *param = &swept->values[swept->count++];
        if (!param_read(param, name, json_array_get(values, i), room, error)) {
            g_prefix_error(error, "value %zu in the sweep: ", i + 1);
            return false;
        }
    }
    return true;
}

bool sweep_read(Sweep *sweep, const json_t *value, const char *what, GError **error) {
    if (!value_check_entries(value, what, MOST_SWEPT, error)) {
        return false;
    }
    sweep->params = g_new0(Swept, json_object_size(value));
    size_t room = MOST_PARAM_VALUES;
    const char *name = nullptr;
    json_t *values = nullptr;
    json_object_foreach((json_t *)value, name, values) {
        if (json_array_size(values) == 0) {
            g_autofree char *quoted = value_quote(name);
            g_autofree char *place = g_strconcat(quoted, " in ", what, nullptr);
            return value_refuse(values, place, "an array of the values to take", error);
        }
        if (json_array_size(values) > MOST_POINTS / sweep_points(sweep)) {
            return error_set(error, ERROR_BAD_INPUT, "%s has more than the limit of %d points",
                             what, MOST_POINTS);
        }
        if (!read_swept(&sweep->params[sweep->param_count++], name, values, &room, error)) {
            return false;
        }
    }
    return true;
}

void sweep_clear(Sweep *sweep) {
    for (size_t i = 0; i < sweep->param_count; i++) {
        for (size_t j = 0; j < sweep->params[i].count; j++) {
            param_clear(&sweep->params[i].values[j]);
        }
        g_free(sweep->params[i].values);
    }
    g_free(sweep->params);
}

static size_t points_from(const Sweep *sweep, size_t param) {
    size_t points = 1;
    for (; param < sweep->param_count; param++) {
        points *= sweep->params[param].count;
    }
    return points;
}

size_t sweep_points(const Sweep *sweep) {
    return points_from(sweep, 0);
}

const Param *sweep_value(const Sweep *sweep, size_t param, size_t point) {
    const Swept *swept = &sweep->params[param];
    return &swept->values[point / points_from(sweep, param + 1) % swept->count];
}

bool sweep_point_before(const Sweep *sweep, size_t param, size_t point, size_t *before) {
    *before = point - points_from(sweep, param + 1);
    return sweep_value(sweep, param, point) != sweep->params[param].values;
}

static bool is_swept(const Sweep *sweep, const char *name) {
    for (size_t i = 0; i < sweep->param_count; i++) {
        if (strcmp(sweep->params[i].values[0].name, name) == 0) {
            return true;
        }
    }
    return false;
}

GArray *sweep_params(const Sweep *sweep, size_t point, const Param *fixed, size_t fixed_count) {
    GArray *params = g_array_new(false, false, sizeof(Param));
    for (size_t i = 0; i < fixed_count; i++) {
        if (!is_swept(sweep, fixed[i].name)) {
            g_array_append_vals(params, &fixed[i], 1);
        }
    }
    for (size_t i = 0; i < sweep->param_count; i++) {
        g_array_append_vals(params, sweep_value(sweep, i, point), 1);
    }
    return params;
}

json_t *sweep_point_json(const Sweep *sweep, size_t point) {
    json_t *params = json_object();
    for (size_t i = 0; i < sweep->param_count; i++) {
        const Param *param = sweep_value(sweep, i, point);
        json_object_set_new(params, param->name, param_to_json(param));
    }
    return params;
}

char *sweep_point_text(const json_t *params) {
    GString *text = g_string_new(nullptr);
    const char *name = nullptr;
    json_t *value = nullptr;
    json_object_foreach((json_t *)params, name, value) {
        g_autofree char *shown = param_value_text(value);
        g_string_append_printf(text, "%s%s = %s", text->len > 0 ? ", " : "", name, shown);
    }
    return g_string_free(text, FALSE);
}
