#include "proto/param.h"

#include "proto/number.h"

static bool read_shape(const json_t *value, const char *what, size_t room, Shape *shape,
                       GError **error) {
    const json_t *first = json_array_get(value, 0);
    size_t rows = json_is_array(value) ? json_array_size(value) : 1;
    size_t columns = json_is_array(first) ? json_array_size(first) : 1;
    if (rows == 0 || columns == 0) {
        return error_set(error, ERROR_BAD_INPUT, "%s is an empty array", what);
    }
    if (rows > room / columns) {
        return error_set(error, ERROR_BAD_INPUT, "%s takes the params past the limit of %d values",
                         what, MOST_PARAM_VALUES);
    }
    *shape = (Shape){
        .rank = json_is_array(value) + json_is_array(first),
        .rows = (uint32_t)rows,
        .columns = (uint32_t)columns,
    };
    return true;
}

static bool read_vector(const json_t *vector, const char *what, double *values, GError **error) {
    for (size_t i = 0; i < json_array_size(vector); i++) {
        const json_t *element = json_array_get(vector, i);
        if (!value_as_number(element, &values[i])) {
            g_autofree char *place = g_strdup_printf("element %zu of %s", i + 1, what);
            return value_refuse(element, place, "a number", error);
        }
    }
    return true;
}

static bool read_matrix(const json_t *matrix, const char *what, Param *param, GError **error) {
    size_t columns = param->shape.columns;
    for (size_t i = 0; i < param->shape.rows; i++) {
        const json_t *row = json_array_get(matrix, i);
        g_autofree char *place = g_strdup_printf("row %zu of %s", i + 1, what);
        if (json_array_size(row) != columns) {
            return error_set(error, ERROR_BAD_INPUT,
                             "%s must be an array of length %zu, like row 1", place, columns);
        }
        if (!read_vector(row, place, &param->values[i * columns], error)) {
            return false;
        }
    }
    return true;
}

bool param_read(Param *param, const char *name, const json_t *value, size_t *room, GError **error) {
    g_autofree char *quoted = value_quote(name);
    g_autofree char *what = g_strconcat("param ", quoted, nullptr);
    *param = (Param){.name = g_strdup(name)};
    if (!read_shape(value, what, *room, &param->shape, error)) {
        return false;
    }
    size_t count = (size_t)param->shape.rows * param->shape.columns;
    *room -= count;
    param->values = g_new(double, count);
    if (param->shape.rank == 2) {
        return read_matrix(value, what, param, error);
    }
    if (param->shape.rank == 1) {
        return read_vector(value, what, param->values, error);
    }
    return value_as_number(value, param->values) ||
           value_refuse(value, what, "a number, a vector or a matrix", error);
}

void param_clear(Param *param) {
    g_free(param->name);
    g_free(param->values);
}

static json_t *vector_to_json(const double *values, size_t count) {
    json_t *vector = json_array();
    for (size_t i = 0; i < count; i++) {
        json_array_append_new(vector, value_of_number(values[i]));
    }
    return vector;
}

json_t *param_to_json(const Param *param) {
    Shape shape = param->shape;
    if (shape.rank == 0) {
        return value_of_number(param->values[0]);
    }
    if (shape.rank == 1) {
        return vector_to_json(param->values, shape.rows);
    }
    json_t *matrix = json_array();
    for (size_t i = 0; i < shape.rows; i++) {
        json_t *row = vector_to_json(&param->values[i * shape.columns], shape.columns);
        json_array_append_new(matrix, row);
    }
    return matrix;
}

char *param_value_text(const json_t *value) {
    if (!json_is_array(value)) {
        return number_text(json_number_value(value));
    }
    GString *text = g_string_new("[");
    for (size_t i = 0; i < json_array_size(value); i++) {
        g_autofree char *element = param_value_text(json_array_get(value, i));
        g_string_append_printf(text, "%s%s", i > 0 ? ", " : "", element);
    }
    return g_string_free(g_string_append_c(text, ']'), FALSE);
}
