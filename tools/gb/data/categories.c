#include "data/categories.h"

#include "base/memory.h"
#include "gb_support.h"
#include "table/value.h"
#include "text/unicode.h"

#include <math.h>
#include <stdlib.h>

/* An alias keeps its first meaning. */
static gb_status add_alias(categories *set, span alias, int32_t meaning, gb_error *error) {
    const size_t known = set->aliases.count;
    if (!gb_reserve(&set->meanings, &set->capacity, known + 1, sizeof *set->meanings) ||
        dictionary_add(&set->aliases, alias) == NOT_FOUND)
        return GB_OUT_OF_MEMORY(error);
    set->meanings[known] = meaning;
    return GB_OK;
}

static int32_t meaning_of(const categories *set, span alias) {
    const int32_t found = dictionary_find(&set->aliases, alias);
    return found == NOT_FOUND ? NOT_FOUND : set->meanings[found];
}

static gb_status add_composed(categories *set, span name, int32_t meaning, gb_error *error) {
    char *const composed = unicode_compose(name);
    if (!composed) return GB_OUT_OF_MEMORY(error);
    const gb_status status = add_alias(set, span_of(composed), meaning, error);
    free(composed);
    return status;
}

static gb_status find_composed(const categories *set, span cell, int32_t *number, gb_error *error) {
    char *const composed = unicode_compose(cell);
    if (!composed) return GB_OUT_OF_MEMORY(error);
    *number = meaning_of(set, span_of(composed));
    free(composed);
    return GB_OK;
}

gb_status categories_adopt(categories *set, const char *const *names, size_t count,
                           gb_error *error) {
    static const table_options plain = {.decimal_mark = '.'};
    for (size_t i = 0; i < count; i++) {
        if (dictionary_add(&set->names, span_of(names[i])) == NOT_FOUND)
            return GB_OUT_OF_MEMORY(error);
        GB_TRY(add_composed(set, span_trim(span_of(names[i])), (int32_t)i, error));
    }
    for (size_t i = 0; i < count; i++) {
        numeral spelled;
        if (value_spell(&plain, span_trim(span_of(names[i])), &spelled))
            GB_TRY(add_alias(set, span_of(spelled.text), (int32_t)i, error));
    }
    return GB_OK;
}

void categories_destroy(categories *set) {
    dictionary_destroy(&set->names);
    dictionary_destroy(&set->aliases);
    gb_release(set->meanings);
    *set = (categories){0};
}

gb_status categories_learn(categories *set, span cell, int32_t *number, gb_error *error) {
    *number = dictionary_find(&set->names, cell);
    if (*number == NOT_FOUND) GB_TRY(find_composed(set, cell, number, error));
    if (*number != NOT_FOUND) return GB_OK;
    *number = dictionary_add(&set->names, cell);
    return *number == NOT_FOUND ? GB_OUT_OF_MEMORY(error) : add_composed(set, cell, *number, error);
}

static int compare_names(const void *a, const void *b) {
    return strcmp(*(const char *const *)a, *(const char *const *)b);
}

gb_status categories_sort(categories *sorted, const categories *set, double avoided,
                          gb_error *error) {
    size_t count = set->names.count;
    const char **const names = gb_allocate(count + 1, sizeof *names);
    if (!names) return GB_OUT_OF_MEMORY(error);
    for (size_t i = 0; i < count; i++)
        names[i] = set->names.words[i];
    qsort(names, count, sizeof *names, compare_names);
    if (count == 0 || (avoided >= 0 && avoided < (double)count && avoided == trunc(avoided))) {
        const size_t gap = count ? (size_t)avoided : 0;
        memmove(names + gap + 1, names + gap, (count++ - gap) * sizeof *names);
        names[gap] = "";
    }
    const gb_status status = categories_adopt(sorted, names, count, error);
    gb_release(names);
    return status;
}

gb_status categories_find(const categories *set, const table_options *options, span cell,
                          double *number, gb_error *error) {
    *number = NAN;
    if (cell.length == 0) return GB_OK;
    int32_t found = dictionary_find(&set->names, cell);
    if (found == NOT_FOUND) found = meaning_of(set, cell);
    if (found == NOT_FOUND && value_is_missing(options, cell)) return GB_OK;

    numeral spelled;
    if (found == NOT_FOUND && value_spell(options, cell, &spelled))
        found = meaning_of(set, span_of(spelled.text));
    if (found == NOT_FOUND) GB_TRY(find_composed(set, cell, &found, error));
    *number = found;
    return GB_OK;
}

gb_status categories_find_twins(const categories *set, twins *found, gb_error *error) {
    dictionary folded = {0};
    int32_t number = 0;
    *found = (twins){0};
    for (size_t i = 0; i < set->names.count && number != NOT_FOUND && !found->first; i++) {
        span name = span_of(set->names.words[i]);
        name.length -= name.length > 1 && name.text[name.length - 1] == '.';
        char *const key = unicode_fold(name);
        number = key ? dictionary_add(&folded, span_of(key)) : NOT_FOUND;
        free(key);
        if (number != NOT_FOUND && (size_t)number < i)
            *found = (twins){set->names.words[number], set->names.words[i]};
    }
    dictionary_destroy(&folded);
    return number == NOT_FOUND ? GB_OUT_OF_MEMORY(error) : GB_OK;
}
