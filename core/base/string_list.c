#include "base/string_list.h"

#include "base/memory.h"
#include "gb_support.h"

#include <stdlib.h>

gb_status gb_strings_append_packed(gb_strings *list, gb_span packed, gb_error *error) {
    if (packed.bytes == 0) return GB_OK;
    if (!gb_reserve(&list->text, &list->room, list->bytes + packed.bytes, 1))
        return GB_OUT_OF_MEMORY(error);
    memcpy(list->text + list->bytes, packed.data, packed.bytes);
    list->bytes += packed.bytes;
    return GB_OK;
}

gb_status gb_strings_append(gb_strings *list, const char *const *strings, size_t count,
                            const char *noun, gb_error *error) {
    for (size_t i = 0; i < count; i++) {
        if (!strings || !strings[i])
            return GB_FAIL(error, GB_ERROR_ARGUMENT, "the name of a %s is NULL", noun);
        GB_TRY(
            gb_strings_append_packed(list, (gb_span){strings[i], strlen(strings[i]) + 1}, error));
    }
    return GB_OK;
}

gb_status gb_strings_index(gb_strings *list, gb_error *error) {
    for (size_t i = 0; i < list->bytes; i++)
        list->count += list->text[i] == '\0';
    list->items = gb_allocate(list->count, sizeof *list->items);
    if (!list->items) return GB_OUT_OF_MEMORY(error);
    for (size_t i = 0, start = 0; i < list->count; start += strlen(list->items[i++]) + 1)
        list->items[i] = list->text + start;
    return GB_OK;
}

void gb_strings_clear(gb_strings *list) {
    gb_release(list->text);
    gb_release(list->items);
    *list = (gb_strings){0};
}

static int compare_strings(const void *a, const void *b) {
    return strcmp(*(const char *const *)a, *(const char *const *)b);
}

gb_status gb_strings_check_distinct(const char *const *strings, size_t count, const char *noun,
                                    gb_error *error) {
    const char **const sorted = gb_duplicate(strings, count, sizeof *sorted);
    if (!sorted) return GB_OUT_OF_MEMORY(error);
    qsort(sorted, count, sizeof *sorted, compare_strings);
    gb_status status = GB_OK;
    for (size_t i = 1; i < count && status == GB_OK; i++)
        if (strcmp(sorted[i - 1], sorted[i]) == 0)
            status = GB_FAIL(error, GB_ERROR_ARGUMENT, "more than one %s is named '%.200s'", noun,
                             sorted[i]);
    gb_release(sorted);
    return status;
}
