/* JSON text to and from json-c's values. */
#ifndef GB_FORMATS_JSON_TEXT_H
#define GB_FORMATS_JSON_TEXT_H

#include "base/string_list.h"

#include <json_object.h>
#include <stdio.h>

/* `text` is no longer than INT_MAX. The value is to be released with json_object_put. */
GB_MUST_USE gb_status gb_json_parse(gb_span text, json_object **value, gb_error *error);

/* Writes `text` as a JSON string. */
GB_MUST_USE gb_status gb_json_quote(const char *text, FILE *stream, gb_error *error);

#endif
