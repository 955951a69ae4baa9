#include "data/names.h"

#include "base/digest.h"
#include "base/error.h"
#include "base/limits.h"
#include "base/memory.h"
#include "base/sized.h"

static gb_status index_attributes(gb_name_store *store, gb_error *error) {
    const gb_strings *const list = &store->lists[GB_NAMES_ATTRIBUTES];
    store->attributes = gb_allocate(list->count / 2, sizeof *store->attributes);
    if (!store->attributes) return GB_OUT_OF_MEMORY(error);
    for (size_t i = 0; i < list->count / 2; i++)
        store->attributes[i] = (gb_attribute){list->items[2 * i], list->items[2 * i + 1]};
    store->names.attribute_count = (uint32_t)(list->count / 2);
    store->names.attributes = store->attributes;
    return GB_OK;
}

static gb_status index_levels(gb_name_store *store, uint32_t features, gb_error *error) {
    const gb_strings *const list = &store->lists[GB_NAMES_LEVELS];
    store->names.levels = store->levels = gb_allocate(features, sizeof *store->levels);
    if (!store->levels) return GB_OUT_OF_MEMORY(error);
    size_t used = 0;
    for (uint32_t feature = 0; feature < features; feature++) {
        const gb_level_count levels = store->level_counts[feature];
        if (levels.count > GB_MOST_LEVELS)
            return GB_FAIL(error, GB_ERROR_ARGUMENT, "column %u has %u categories; the limit is %d",
                           feature + 1, levels.count, GB_MOST_LEVELS);
        store->levels[feature].count = levels.count;
        if (!levels.named) continue;
        if (levels.count > list->count - used)
            return GB_FAIL(error, GB_ERROR_ARGUMENT, "the names of some categories are missing");
        store->levels[feature].names = list->items + used;
        GB_TRY(gb_error_context(
            gb_strings_check_distinct(list->items + used, levels.count, "category", error), error,
            "column %u", feature + 1));
        used += levels.count;
    }
    return GB_OK;
}

/* Points the store's `names` at its lists. */
static gb_status index_lists(gb_name_store *store, uint32_t features, gb_error *error) {
    for (int list = 0; list < GB_NAME_LISTS; list++)
        GB_TRY(gb_strings_index(&store->lists[list], error));
    const gb_strings *const named = &store->lists[GB_NAMES_FEATURES];
    const gb_strings *const classes = &store->lists[GB_NAMES_CLASSES];
    if (named->count != 0 && named->count != features)
        return GB_FAIL(error, GB_ERROR_ARGUMENT, "%u features have %zu names", features,
                       named->count);
    if (classes->count > GB_MOST_OUTPUTS)
        return GB_FAIL(error, GB_ERROR_ARGUMENT, "there are %zu classes; the limit is %d",
                       classes->count, GB_MOST_OUTPUTS);
    GB_TRY(gb_strings_check_distinct(named->items, named->count, "feature", error));
    GB_TRY(gb_strings_check_distinct(classes->items, classes->count, "class", error));

    store->names = (gb_names){
        .size = sizeof store->names,
        .features = named->count ? named->items : NULL,
        .class_count = (uint32_t)classes->count,
        .classes = classes->count ? classes->items : NULL,
    };
    GB_TRY(index_attributes(store, error));
    return store->level_counts ? index_levels(store, features, error) : GB_OK;
}

static gb_status copy_levels(gb_name_store *store, const gb_levels *levels, uint32_t features,
                             gb_error *error) {
    for (uint32_t feature = 0; feature < features; feature++) {
        if (levels[feature].count == 0) continue;
        if (!store->level_counts)
            store->level_counts = gb_allocate(features, sizeof(gb_level_count));
        if (!store->level_counts) return GB_OUT_OF_MEMORY(error);
        const gb_levels own = levels[feature];
        store->level_counts[feature] = (gb_level_count){own.count, own.names != NULL};
        GB_TRY(gb_strings_append(&store->lists[GB_NAMES_LEVELS], own.names,
                                 own.names ? own.count : 0, "category", error));
    }
    return GB_OK;
}

gb_status gb_names_copy(gb_name_store *store, const gb_names *names, uint32_t features,
                        gb_error *error) {
    gb_names own = {.size = sizeof own};
    GB_TRY(gb_sized_accept(&own, names, "gb_names", error));
    gb_strings *const lists = store->lists;
    GB_TRY(gb_strings_append(&lists[GB_NAMES_FEATURES], own.features, own.features ? features : 0,
                             "feature", error));
    GB_TRY(
        gb_strings_append(&lists[GB_NAMES_CLASSES], own.classes, own.class_count, "class", error));
    for (uint32_t i = 0; i < own.attribute_count; i++) {
        const gb_attribute attribute = own.attributes ? own.attributes[i] : (gb_attribute){0};
        const char *const pair[] = {attribute.key, attribute.value};
        GB_TRY(gb_strings_append(&lists[GB_NAMES_ATTRIBUTES], pair, 2, "key or value", error));
    }
    if (own.levels) GB_TRY(copy_levels(store, own.levels, features, error));
    return index_lists(store, features, error);
}

gb_status gb_names_unpack(gb_name_store *store, const gb_span lists[GB_NAME_LISTS],
                          gb_span level_counts, uint32_t features, gb_error *error) {
    for (int list = 0; list < GB_NAME_LISTS; list++)
        GB_TRY(gb_strings_append_packed(&store->lists[list], lists[list], error));
    if (level_counts.bytes > 0) {
        if (level_counts.bytes != features * sizeof(gb_level_count))
            return GB_FAIL(error, GB_ERROR_ARGUMENT, "its categories do not match its features");
        store->level_counts = gb_duplicate(level_counts.data, level_counts.bytes, 1);
        if (!store->level_counts) return GB_OUT_OF_MEMORY(error);
    }
    return index_lists(store, features, error);
}

static bool lists_differ(const gb_name_store *a, const gb_name_store *b, gb_name_list list) {
    const gb_strings *const first = &a->lists[list], *const second = &b->lists[list];
    if (first->bytes == 0 || second->bytes == 0) return false;
    return first->bytes != second->bytes || memcmp(first->text, second->text, first->bytes) != 0;
}

const char *gb_names_difference(const gb_name_store *a, const gb_name_store *b, uint32_t features) {
    if (lists_differ(a, b, GB_NAMES_FEATURES)) return "feature names";
    if (lists_differ(a, b, GB_NAMES_CLASSES)) return "classes";
    for (uint32_t feature = 0; feature < features; feature++)
        if ((a->levels ? a->levels[feature].count : 0) !=
            (b->levels ? b->levels[feature].count : 0))
            return "categories";
    return lists_differ(a, b, GB_NAMES_LEVELS) ? "categories" : NULL;
}

uint64_t gb_names_digest(const gb_name_store *store, uint32_t features) {
    uint64_t digest = gb_digest(0, store->level_counts, features * sizeof *store->level_counts);
    for (int list = 0; list < GB_NAME_LISTS; list++)
        digest = gb_digest(digest, store->lists[list].text, store->lists[list].bytes);
    return digest;
}

void gb_names_clear(gb_name_store *store) {
    for (int list = 0; list < GB_NAME_LISTS; list++)
        gb_strings_clear(&store->lists[list]);
    gb_release(store->level_counts);
    gb_release(store->attributes);
    gb_release(store->levels);
    *store = (gb_name_store){0};
}

const char *gb_names_attribute(const gb_names *names, const char *key) {
    for (uint32_t i = 0; i < names->attribute_count; i++)
        if (strcmp(names->attributes[i].key, key) == 0) return names->attributes[i].value;
    return NULL;
}
