#include "proto/param.h"

#include <endian.h>
#include <math.h>
#include <string.h>

#include "proto/fields.h"
#include "proto/number.h"

enum { LONGEST_UNPACKED = 10000 };

static bool check_size(size_t rows, size_t columns, const char *what, size_t room, GError **error) {
    if (rows == 0 || columns == 0) {
        return error_set(error, ERROR_BAD_INPUT, "%s is an empty array", what);
    }
    return rows <= room / columns ||
           error_set(error, ERROR_BAD_INPUT, "%s takes the params past the limit of %d values",
                     what, MOST_PARAM_VALUES);
}

static size_t count_of(Shape shape) {
    return (size_t)shape.rows * shape.columns;
}

static bool read_shape(const json_t *value, const char *what, size_t room, Shape *shape,
                       GError **error) {
    const json_t *first = json_array_get(value, 0);
    size_t rows = json_is_array(value) ? json_array_size(value) : 1;
    size_t columns = json_is_array(first) ? json_array_size(first) : 1;
    *shape = (Shape){
        .rank = json_is_array(value) + json_is_array(first),
        .rows = (uint32_t)rows,
        .columns = (uint32_t)columns,
    };
    return check_size(rows, columns, what, room, error);
}

/* From the host's order to little-endian, or back. */
static void swap_bytes(double *values, size_t count) {
    for (size_t i = 0; i < count; i++) {
        uint64_t bits = 0;
        memcpy(&bits, &values[i], sizeof bits);
        bits = htole64(bits);
        memcpy(&values[i], &bits, sizeof bits);
    }
}

static bool read_packed_shape(const json_t *sizes, const char *what, Shape *shape, GError **error) {
    g_autofree char *place = g_strconcat("\"shape\" in ", what, nullptr);
    *shape = (Shape){(uint32_t)json_array_size(sizes), 1, 1};
    if (shape->rank != 1 && shape->rank != 2) {
        return value_refuse(sizes, place, "[length] or [rows, columns]", error);
    }
    return value_read_count(json_array_get(sizes, 0), place, UINT32_MAX, &shape->rows, error) &&
           (shape->rank == 1 ||
            value_read_count(json_array_get(sizes, 1), place, UINT32_MAX, &shape->columns, error));
}

static bool read_packed(const json_t *value, const char *what, size_t room, Param *param,
                        GError **error) {
    const json_t *sizes = nullptr;
    const json_t *text = nullptr;
    const Field fields[] = {
        {"shape", .any = &sizes, .required = true},
        {"float64", .any = &text, .required = true},
        {},
    };
    if (!fields_read(value, what, fields, error) ||
        !read_packed_shape(sizes, what, &param->shape, error) ||
        !check_size(param->shape.rows, param->shape.columns, what, room, error)) {
        return false;
    }
    size_t count = count_of(param->shape);
    size_t size = 0;
    param->values = (double *)g_base64_decode(json_string_value(text) ?: "", &size);
    if (size != count * sizeof(double)) {
        return error_set(error, ERROR_BAD_INPUT, "\"float64\" in %s must be %zu bytes in base64",
                         what, count * sizeof(double));
    }
    swap_bytes(param->values, count);
    for (size_t i = 0; i < count; i++) {
        if (!isfinite(param->values[i])) {
            return error_set(error, ERROR_BAD_INPUT, "element %zu of %s is not finite", i + 1,
                             what);
        }
    }
    return true;
}

static bool read_vector(const json_t *vector, const char *what, double *values, size_t count,
                        GError **error) {
    for (size_t i = 0; i < count; i++) {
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
        if (!read_vector(row, place, &param->values[i * columns], columns, error)) {
            return false;
        }
    }
    return true;
}

static bool read_plain(const json_t *value, const char *what, size_t room, Param *param,
                       GError **error) {
    if (!read_shape(value, what, room, &param->shape, error)) {
        return false;
    }
    param->values = g_new(double, count_of(param->shape));
    if (param->shape.rank == 2) {
        return read_matrix(value, what, param, error);
    }
    if (param->shape.rank == 1) {
        return read_vector(value, what, param->values, count_of(param->shape), error);
    }
    if (g_str_has_prefix(json_string_value(value) ?: "", "@")) {
        return error_set(error, ERROR_BAD_INPUT,
                         "%s names a file, which a job cannot; give it with `--set NAME=@FILE`, or "
                         "choose it in the dashboard",
                         what);
    }
    return value_as_number(value, param->values) ||
           value_refuse(value, what, "a number, a vector or a matrix", error);
}

bool param_read(Param *param, const char *name, const json_t *value, size_t *room, GError **error) {
    g_autofree char *quoted = value_quote(name);
    g_autofree char *what = g_strconcat("param ", quoted, nullptr);
    *param = (Param){.name = g_strdup(name)};
    bool is_packed = json_object_get(value, "float64") != nullptr;
    if (!(is_packed ? read_packed : read_plain)(value, what, *room, param, error)) {
        return false;
    }
    *room -= count_of(param->shape);
    return true;
}

Param param_copy(const Param *param) {
    size_t size = count_of(param->shape) * sizeof(double);
    return (Param){g_strdup(param->name), param->shape, g_memdup2(param->values, size)};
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

json_t *param_to_brief_json(const Param *param) {
    Shape shape = param->shape;
    if (count_of(shape) <= LONGEST_UNPACKED) {
        return param_to_json(param);
    }
    size_t size = count_of(shape) * sizeof(double);
    g_autofree double *values = g_memdup2(param->values, size);
    swap_bytes(values, count_of(shape));
    g_autofree char *text = g_base64_encode((const guchar *)values, size);
    json_t *sizes = json_pack(shape.rank == 2 ? "[ii]" : "[i]", shape.rows, shape.columns);
    return json_pack("{so so}", "shape", sizes, "float64", json_string_nocheck(text));
}

/* jansson would take ten times as long over base64, looking for characters to escape. */
void param_append_member(GString *text, const Param *param) {
    g_autoptr(json_t) name = json_string(param->name);
    g_autoptr(json_t) value = param_to_brief_json(param);
    value_append(text, name);
    g_string_append_c(text, ':');
    if (!json_is_object(value)) {
        value_append(text, value);
        return;
    }
    g_string_append(text, "{\"shape\":");
    value_append(text, json_object_get(value, "shape"));
    g_string_append(text, ",\"float64\":\"");
    g_string_append(text, json_string_value(json_object_get(value, "float64")));
    g_string_append(text, "\"}");
}

char *param_value_text(const json_t *value) {
    Shape packed = {};
    if (json_is_object(value) &&
        read_packed_shape(json_object_get(value, "shape"), "", &packed, nullptr)) {
        return g_strdup_printf("(%zu values)", count_of(packed));
    }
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
