#include "formats/naming.h"

#include "base/memory.h"
#include "gb_support.h"

gb_status gb_naming_add(gb_naming *naming, gb_name_list list, const char *name, gb_error *error) {
    return gb_strings_append_packed(&naming->lists[list], (gb_span){name, strlen(name) + 1}, error);
}

gb_status gb_naming_add_level(gb_naming *naming, const gb_draft *draft, uint32_t feature,
                              gb_span name, gb_error *error) {
    if (memchr(name.data, '\0', name.bytes))
        return GB_FAIL(error, GB_ERROR_FORMAT, "the name of a category holds a zero byte");
    if (!naming->level_counts)
        naming->level_counts = gb_allocate(draft->forest.features, sizeof *naming->level_counts);
    if (!naming->level_counts) return GB_OUT_OF_MEMORY(error);
    naming->level_counts[feature].count++;
    naming->level_counts[feature].named = true;
    GB_TRY(gb_strings_append_packed(&naming->lists[GB_NAMES_LEVELS], name, error));
    return gb_naming_add(naming, GB_NAMES_LEVELS, "", error);
}

gb_status gb_naming_add_attribute(gb_naming *naming, const char *key, const char *value,
                                  gb_error *error) {
    GB_TRY(gb_naming_add(naming, GB_NAMES_ATTRIBUTES, key, error));
    return gb_naming_add(naming, GB_NAMES_ATTRIBUTES, value, error);
}

gb_status gb_naming_classify(gb_naming *naming, gb_draft *draft, gb_error *error) {
    const uint32_t count = GB_MAX(draft->forest.outputs, 2);
    naming->class_labels = gb_allocate(count, sizeof *naming->class_labels);
    if (!naming->class_labels) return GB_OUT_OF_MEMORY(error);
    for (uint32_t i = 0; i < count; i++)
        naming->class_labels[i] = i;
    draft->info.class_count = count;
    draft->info.class_labels = naming->class_labels;
    return GB_OK;
}

gb_status gb_naming_finish(gb_naming *naming, gb_draft *draft, gb_error *error) {
    const uint32_t features = draft->forest.features;
    gb_span lists[GB_NAME_LISTS];
    for (int list = 0; list < GB_NAME_LISTS; list++)
        lists[list] = gb_strings_packed(&naming->lists[list]);
    const gb_span counts = {naming->level_counts,
                            naming->level_counts ? features * sizeof(gb_level_count) : 0};
    draft->info.names = &naming->store.names;
    return gb_names_unpack(&naming->store, lists, counts, features, error);
}

void gb_naming_clear(gb_naming *naming) {
    gb_names_clear(&naming->store);
    for (int list = 0; list < GB_NAME_LISTS; list++)
        gb_strings_clear(&naming->lists[list]);
    gb_release(naming->level_counts);
    gb_release(naming->class_labels);
}
