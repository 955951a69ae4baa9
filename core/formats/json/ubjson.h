/* Universal Binary JSON (draft 12), which is XGBoost's default format. */
#ifndef GB_FORMATS_JSON_UBJSON_H
#define GB_FORMATS_JSON_UBJSON_H

#include "base/string_list.h"

#include <json_object.h>

/* `content` is no longer than INT_MAX. The value refers to it, and is to be released with
 * json_object_put. */
GB_MUST_USE gb_status gb_ubjson_parse(gb_span content, json_object **value, gb_error *error);

/* These read any array. One whose numbers have a common type, as most of a model's do, is left in
 * the content, and each item of it lasts only until the next is asked for. NULL is past the end. */
size_t gb_ubjson_length(json_object *array);
json_object *gb_ubjson_item(json_object *array, size_t index);

#endif
