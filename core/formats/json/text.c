#include "formats/json/text.h"

#include "base/limits.h"
#include "formats/recognise.h"
#include "gb_support.h"

#include <errno.h>
#include <json_tokener.h>

static gb_status check_parse(json_tokener *tokener, gb_span text, gb_error *error) {
    const enum json_tokener_error fault = json_tokener_get_error(tokener);
    const size_t end = json_tokener_get_parse_end(tokener);
    const gb_span rest = {(const char *)text.data + end, text.bytes - end};
    if (fault == json_tokener_success && gb_skip_preamble(rest).bytes == 0) return GB_OK;
    /* json-c 0.16 has no status for this: it just stops. */
    if (errno == ENOMEM) return GB_OUT_OF_MEMORY(error);
    if (fault == json_tokener_continue) return GB_FAIL(error, GB_ERROR_FORMAT, "it is cut short");
    if (fault == json_tokener_error_depth)
        return GB_FAIL(error, GB_ERROR_FORMAT, "it is nested more than %d deep", GB_MOST_NESTING);
    return GB_FAIL(error, GB_ERROR_FORMAT, "its JSON is damaged at byte %zu: %s", end,
                   fault ? json_tokener_error_desc(fault) : "it goes on past its end");
}

gb_status gb_json_parse(gb_span text, json_object **value, gb_error *error) {
    json_tokener *const tokener = json_tokener_new_ex(GB_MOST_NESTING);
    if (!tokener) return GB_OUT_OF_MEMORY(error);
    errno = 0;
    *value = json_tokener_parse_ex(tokener, text.data, (int)text.bytes);
    const gb_status status = check_parse(tokener, text, error);
    json_tokener_free(tokener);
    if (status != GB_OK) json_object_put(*value);
    return status;
}

gb_status gb_json_quote(const char *text, FILE *stream, gb_error *error) {
    json_object *const string = json_object_new_string(text);
    const char *const quoted =
        string ? json_object_to_json_string_ext(string, JSON_C_TO_STRING_NOSLASHESCAPE) : NULL;
    if (quoted) fputs(quoted, stream);
    json_object_put(string);
    return quoted ? GB_OK : GB_OUT_OF_MEMORY(error);
}
