/* Universal Binary JSON (draft 12), which is XGBoost's default format. */
#ifndef GB_FORMATS_JSON_UBJSON_H
#define GB_FORMATS_JSON_UBJSON_H

#include "base/string_list.h"

#include <json_object.h>

/* `content` is no longer than INT_MAX. The value is to be released with json_object_put. */
GB_MUST_USE gb_status gb_ubjson_parse(gb_span content, json_object **value, gb_error *error);

#endif
