#include "data/names.h"

#include "base/limits.h"
#include "base/memory.h"
#include "base/sized.h"

#include <stdlib.h>

static const char *const list_nouns[GB_NAME_LISTS] = {"feature", "class", "attribute"};

static const char *string_of(const gb_names *names, gb_name_list list, size_t index) {
    if (list == GB_NAMES_FEATURES) return names->features[index];
    if (list == GB_NAMES_CLASSES) return names->classes ? names->classes[index] : NULL;
    if (!names->attributes) return NULL;
    return index % 2 ? names->attributes[index / 2].value : names->attributes[index / 2].key;
}

static gb_status pack(gb_span *packed, const gb_names *names, gb_name_list list, size_t count,
                      gb_error *error) {
    for (size_t i = 0; i < count; i++) {
        const char *const string = string_of(names, list, i);
        if (!string)
            return GB_FAIL(error, GB_ERROR_ARGUMENT, "a %s name is NULL", list_nouns[list]);
        packed->bytes += strlen(string) + 1;
    }
    char *end = gb_allocate(packed->bytes, 1);
    if (!end) return GB_OUT_OF_MEMORY(error);
    packed->data = end;
    for (size_t i = 0; i < count; i++)
        end = stpcpy(end, string_of(names, list, i)) + 1;
    return GB_OK;
}

static size_t count_strings(gb_span packed) {
    size_t count = 0;
    for (size_t i = 0; i < packed.bytes; i++)
        count += ((const char *)packed.data)[i] == '\0';
    return count;
}

static int compare_strings(const void *a, const void *b) {
    return strcmp(*(const char *const *)a, *(const char *const *)b);
}

static gb_status check_distinct(const char *const *strings, size_t count, gb_name_list list,
                                gb_error *error) {
    const char **const sorted = gb_duplicate(strings, count, sizeof *sorted);
    if (!sorted) return GB_OUT_OF_MEMORY(error);
    qsort(sorted, count, sizeof *sorted, compare_strings);
    gb_status status = GB_OK;
    for (size_t i = 1; i < count && status == GB_OK; i++)
        if (strcmp(sorted[i - 1], sorted[i]) == 0)
            status = GB_FAIL(error, GB_ERROR_ARGUMENT, "more than one %s is named '%.200s'",
                             list_nouns[list], sorted[i]);
    gb_release(sorted);
    return status;
}

/* Points the store's `names` at its packed strings. */
static gb_status index_strings(gb_name_store *store, uint32_t features, gb_error *error) {
    size_t counts[GB_NAME_LISTS];
    for (int list = 0; list < GB_NAME_LISTS; list++)
        counts[list] = count_strings(store->packed[list]);
    const size_t named = counts[GB_NAMES_FEATURES], classes = counts[GB_NAMES_CLASSES];
    const size_t attributes = counts[GB_NAMES_ATTRIBUTES] / 2;
    if (named != 0 && named != features)
        return GB_FAIL(error, GB_ERROR_ARGUMENT, "%u features have %zu names", features, named);
    if (classes > GB_MOST_OUTPUTS)
        return GB_FAIL(error, GB_ERROR_ARGUMENT, "there are %zu classes; the limit is %d", classes,
                       GB_MOST_OUTPUTS);

    store->strings = gb_allocate(named + classes + counts[GB_NAMES_ATTRIBUTES], sizeof(char *));
    store->attributes = gb_allocate(attributes, sizeof *store->attributes);
    if (!store->strings || !store->attributes) return GB_OUT_OF_MEMORY(error);
    const char **next = store->strings;
    for (int list = 0; list < GB_NAME_LISTS; list++) {
        const char *string = store->packed[list].data;
        for (size_t i = 0; i < counts[list]; i++, string += strlen(string) + 1)
            *next++ = string;
    }
    const char *const *const pairs = store->strings + named + classes;
    for (size_t i = 0; i < attributes; i++)
        store->attributes[i] = (gb_attribute){pairs[2 * i], pairs[2 * i + 1]};

    store->names = (gb_names){
        .size = sizeof store->names,
        .features = named ? store->strings : NULL,
        .class_count = (uint32_t)classes,
        .classes = classes ? store->strings + named : NULL,
        .attribute_count = (uint32_t)attributes,
        .attributes = store->attributes,
    };
    GB_TRY(check_distinct(store->strings, named, GB_NAMES_FEATURES, error));
    return check_distinct(store->strings + named, classes, GB_NAMES_CLASSES, error);
}

gb_status gb_names_copy(gb_name_store *store, const gb_names *names, uint32_t features,
                        gb_error *error) {
    gb_names own = {.size = sizeof own};
    GB_TRY(gb_sized_accept(&own, names, "gb_names", error));
    const size_t counts[GB_NAME_LISTS] = {own.features ? features : 0, own.class_count,
                                          2 * (size_t)own.attribute_count};
    for (gb_name_list list = 0; list < GB_NAME_LISTS; list++)
        GB_TRY(pack(&store->packed[list], &own, list, counts[list], error));
    return index_strings(store, features, error);
}

gb_status gb_names_unpack(gb_name_store *store, const gb_span packed[GB_NAME_LISTS],
                          uint32_t features, gb_error *error) {
    for (int list = 0; list < GB_NAME_LISTS; list++) {
        store->packed[list].bytes = packed[list].bytes;
        store->packed[list].data = gb_duplicate(packed[list].data, packed[list].bytes, 1);
        if (!store->packed[list].data) return GB_OUT_OF_MEMORY(error);
    }
    return index_strings(store, features, error);
}

void gb_names_clear(gb_name_store *store) {
    for (int list = 0; list < GB_NAME_LISTS; list++)
        gb_release((void *)store->packed[list].data);
    gb_release(store->strings);
    gb_release(store->attributes);
    *store = (gb_name_store){0};
}
