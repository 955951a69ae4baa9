#include "formats/json/text.h"

#include "base/memory.h"
#include "formats/json/weight.h"
#include "formats/recognise.h"

#include <errno.h>
#include <json_tokener.h>

/* The marks within strings count too, so each of these is an upper bound. */
typedef struct census {
    uint64_t values, members, lists, objects;
} census;

static census take_census(gb_span text) {
    uint32_t commas = 0, colons = 0, brackets = 0, braces = 0;
    const char *const letters = text.data;
    for (size_t i = 0; i < text.bytes; i++) {
        commas += letters[i] == ',';
        colons += letters[i] == ':';
        brackets += letters[i] == '[';
        braces += letters[i] == '{';
    }
    return (census){commas + 1, colons, brackets, braces};
}

/* When memory runs out, json-c's parser may crash, drop a member or shorten a string, and before
 * version 0.17 says nothing. So it starts only if the most that it could take is there. */
static gb_status check_room(census found, size_t text_bytes, gb_error *error) {
    enum { VALUE = 112, MEMBER = 160, LIST = 192, OBJECT = 896, COPIES = 3, TOKENER = 16 << 10 };
    void *const room =
        gb_allocate_uncleared(VALUE * found.values + MEMBER * found.members + LIST * found.lists +
                                  OBJECT * found.objects + COPIES * text_bytes + TOKENER,
                              1);
    if (!room) return GB_OUT_OF_MEMORY(error);
    gb_release(room);
    return GB_OK;
}

static gb_status check_parse(json_tokener *tokener, gb_span text, gb_error *error) {
    const enum json_tokener_error fault = json_tokener_get_error(tokener);
    const size_t end = json_tokener_get_parse_end(tokener);
    const gb_span rest = {(const char *)text.data + end, text.bytes - end};
    if (errno == ENOMEM) return GB_OUT_OF_MEMORY(error);
    if (fault == json_tokener_success && gb_skip_preamble(rest).bytes == 0) return GB_OK;
    if (fault == json_tokener_continue) return GB_FAIL(error, GB_ERROR_FORMAT, "it is cut short");
    if (fault == json_tokener_error_depth)
        return GB_FAIL(error, GB_ERROR_FORMAT, "it is nested more than %d deep", GB_MOST_NESTING);
    return GB_FAIL(error, GB_ERROR_FORMAT, "its JSON is damaged at byte %zu: %s", end,
                   fault ? json_tokener_error_desc(fault) : "it goes on past its end");
}

gb_status gb_json_parse(gb_span text, json_object **value, gb_error *error) {
    const census found = take_census(text);
    GB_TRY(gb_weight_check(found.values + GB_LIST_WEIGHT * found.lists +
                               GB_OBJECT_WEIGHT * found.objects,
                           text.bytes, error));
    GB_TRY(check_room(found, text.bytes, error));

    /* It counts the innermost value as a level. */
    json_tokener *const tokener = json_tokener_new_ex(GB_MOST_NESTING + 1);
    if (!tokener) return GB_OUT_OF_MEMORY(error);
    errno = 0;
    *value = json_tokener_parse_ex(tokener, text.data, (int)text.bytes);
    const gb_status status = check_parse(tokener, text, error);
    json_tokener_free(tokener);
    if (status != GB_OK) json_object_put(*value);
    return status;
}

/* Only errno shows that a part was left out for want of memory. */
gb_status gb_json_quote(const char *text, FILE *stream, gb_error *error) {
    errno = 0;
    json_object *const string = json_object_new_string(text);
    const char *const quoted =
        string ? json_object_to_json_string_ext(string, JSON_C_TO_STRING_NOSLASHESCAPE) : NULL;
    const bool is_whole = quoted && errno != ENOMEM;
    if (is_whole) fputs(quoted, stream);
    json_object_put(string);
    return is_whole ? GB_OK : GB_OUT_OF_MEMORY(error);
}
