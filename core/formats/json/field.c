#include "formats/json/field.h"

#include "formats/json/ubjson.h"
#include "gb_support.h"

#include <stdlib.h>

static bool is(gb_field field, json_type type) {
    return json_object_is_type(field.value, type);
}

bool gb_field_is_list(gb_field field) {
    return is(field, json_type_array);
}

bool gb_field_is_number(gb_field field) {
    return is(field, json_type_int) || is(field, json_type_double);
}

void gb_field_reject(gb_field field, const char *problem) {
    if (field.fault->problem) return;
    *field.fault = (gb_field_fault){field.name, field.value ? problem : "is missing or too short"};
}

gb_status gb_field_check(gb_field field, gb_error *error) {
    if (!field.fault->problem) return GB_OK;
    return GB_FAIL(error, GB_ERROR_FORMAT, "'%s' %s", field.fault->name, field.fault->problem);
}

gb_field gb_field_member(gb_field object, const char *name) {
    return (gb_field){json_object_object_get(object.value, name), name, object.fault};
}

gb_field gb_field_item(gb_field list, size_t index) {
    list.value = gb_field_is_list(list) ? gb_ubjson_item(list.value, index) : NULL;
    return list;
}

size_t gb_field_length(gb_field list) {
    if (gb_field_is_list(list)) return gb_ubjson_length(list.value);
    if (list.value) gb_field_reject(list, "is not a list");
    return 0;
}

int64_t gb_field_integer(gb_field field, int64_t least, int64_t most) {
    bool whole = is(field, json_type_int) || is(field, json_type_boolean);
    int64_t integer = whole ? json_object_get_int64(field.value) : 0;
    if (is(field, json_type_string)) {
        const char *const digits = json_object_get_string(field.value);
        char *end;
        integer = strtoll(digits, &end, 10);
        whole = end > digits && !*end;
    }
    if (whole && integer >= least && integer <= most) return integer;
    gb_field_reject(field, whole ? "is out of range" : "is not a whole number");
    return least;
}

/* json-c reads an integer past 64 bits as the nearest that fits. */
static int64_t exact_integer(gb_field field) {
    if (is(field, json_type_int)) return gb_field_integer(field, INT64_MIN + 1, INT64_MAX - 1);
    gb_field_reject(field, "is not a number");
    return 0;
}

double gb_field_double(gb_field field) {
    return is(field, json_type_double) ? json_object_get_double(field.value)
                                       : (double)exact_integer(field);
}

float gb_field_float(gb_field field) {
    if (!is(field, json_type_double)) return (float)exact_integer(field);
    const char *const text = json_object_get_userdata(field.value);
    return text ? strtof(text, NULL) : (float)json_object_get_double(field.value);
}

const char *gb_field_text(gb_field field) {
    if (is(field, json_type_string)) {
        const char *const text = json_object_get_string(field.value);
        if (strlen(text) == (size_t)json_object_get_string_len(field.value)) return text;
    }
    gb_field_reject(field, "is not text");
    return "";
}

const char *gb_field_label(gb_field field) {
    if (is(field, json_type_boolean))
        return json_object_get_boolean(field.value) ? "True" : "False";
    if (!gb_field_is_number(field)) return gb_field_text(field);
    const char *const text = json_object_get_string(field.value);
    if (!text) gb_field_reject(field, "does not fit in memory");
    return text ? text : "";
}
