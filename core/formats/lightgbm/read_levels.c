/* A model that was trained from pandas lists the categories of each categorical column of the
 * frame, but not which columns those were. They are taken to be the model's categorical features if
 * the two agree in number and size. Otherwise, as when LightGBM took an ordered column for a
 * numeric one, the categories go without names. */
#include "formats/lightgbm/read.h"

#include "base/error.h"
#include "base/memory.h"
#include "formats/json/field.h"
#include "formats/json/text.h"
#include "gb_support.h"

#include <stdlib.h>

/* Gives the number at `*text` and moves past it and one separator; -1 if there is none. */
static int64_t next_number(const char **text) {
    char *end;
    const int64_t number = strtoll(*text, &end, 10);
    const bool found = end > *text;
    *text = end + (*end != '\0');
    return found ? number : -1;
}

/* `needs` gets, for each categorical feature, the least number of categories that it has. A range
 * is "[least:most]", "none", or categories between colons. */
static void find_categorical(gb_lightgbm_categories given, uint32_t features, uint32_t *needs) {
    for (const char *text = given.declared; text && *text;) {
        const int64_t feature = next_number(&text);
        if (feature >= 0 && feature < features) needs[feature] = 1;
    }
    for (uint32_t feature = 0; feature < features; feature++)
        for (const char *text = gb_entry_word(given.ranges); text && *text && *text != '[';) {
            const int64_t category = next_number(&text);
            if (category >= needs[feature]) needs[feature] = GB_MIN(category, INT32_MAX) + 1U;
        }
}

static bool lists_fit(gb_field lists, const uint32_t *needs, uint32_t features) {
    size_t used = 0;
    for (uint32_t feature = 0; feature < features; feature++)
        if (needs[feature] && gb_field_length(gb_field_item(lists, used++)) < needs[feature])
            return false;
    return used == gb_field_length(lists);
}

static gb_status name_levels(gb_field lists, const uint32_t *needs, const gb_draft *draft,
                             gb_naming *naming, gb_error *error) {
    for (uint32_t feature = 0, used = 0; feature < draft->forest.features; feature++) {
        if (!needs[feature]) continue;
        const gb_field list = gb_field_item(lists, used++);
        for (size_t i = 0; i < gb_field_length(list); i++) {
            const char *const name = gb_field_label(gb_field_item(list, i));
            GB_TRY(gb_naming_add_level(naming, draft, feature, gb_span_of(name), error));
        }
    }
    return GB_OK;
}

static gb_status match_lists(gb_lightgbm_categories given, gb_field lists, const gb_draft *draft,
                             gb_naming *naming, gb_error *error) {
    if (gb_field_length(lists) == 0) return GB_OK;
    GB_TRY(gb_naming_add_attribute(naming, GB_LIGHTGBM_PANDAS, given.names, error));
    const uint32_t features = draft->forest.features;
    uint32_t *const needs = gb_allocate(features, sizeof *needs);
    if (!needs) return GB_OUT_OF_MEMORY(error);
    find_categorical(given, features, needs);
    const gb_status status =
        lists_fit(lists, needs, features) ? name_levels(lists, needs, draft, naming, error) : GB_OK;
    gb_release(needs);
    return status;
}

gb_status gb_lightgbm_read_levels(gb_lightgbm_categories given, const gb_draft *draft,
                                  gb_naming *naming, gb_error *error) {
    if (!given.names || strcmp(given.names, "null") == 0) return GB_OK;
    gb_field_fault fault = {0};
    gb_field lists = {NULL, GB_LIGHTGBM_PANDAS, &fault};
    const gb_span text = gb_span_of(given.names);
    GB_TRY(gb_error_context(gb_json_parse(text, &lists.value, error), error, GB_LIGHTGBM_PANDAS));
    const gb_status status = match_lists(given, lists, draft, naming, error);
    json_object_put(lists.value);
    return status == GB_OK ? gb_field_check(lists, error) : status;
}
