#include "table/lookup.h"

#include "base/memory.h"
#include "gb_support.h"
#include "text/unicode.h"

#include <ctype.h>
#include <stdlib.h>

gb_status column_list_add(column_list *list, size_t column, gb_error *error) {
    if (!gb_reserve(&list->items, &list->capacity, list->count + 1, sizeof *list->items))
        return GB_OUT_OF_MEMORY(error);
    list->items[list->count++] = column;
    return GB_OK;
}

/* Release the result with free. */
static char *loosen(span name) {
    char *const loose = unicode_fold(span_trim(name));
    for (char *space = loose; space && (space = strchr(space, ' '));)
        *space = '_';
    return loose;
}

gb_status lookup_prepare(table_reader *input, gb_error *error) {
    input->loose_columns = gb_allocate(input->names.count, sizeof *input->loose_columns);
    if (!input->loose_columns) return GB_OUT_OF_MEMORY(error);
    for (size_t i = 0; i < input->names.count; i++) {
        const size_t known = input->loose_names.count;
        char *const loose = loosen(span_of(input->names.words[i]));
        const int32_t word =
            loose ? dictionary_add(&input->loose_names, span_of(loose)) : NOT_FOUND;
        free(loose);
        if (word == NOT_FOUND) return GB_OUT_OF_MEMORY(error);
        input->loose_columns[word] = (size_t)word == known ? input->named_columns[i] : SIZE_MAX;
    }
    return GB_OK;
}

static size_t find_loosely(const table_reader *input, span name) {
    char *const loose = loosen(name);
    const int32_t word = loose ? dictionary_find(&input->loose_names, span_of(loose)) : NOT_FOUND;
    free(loose);
    return word == NOT_FOUND ? SIZE_MAX : input->loose_columns[word];
}

bool lookup_name(const table_reader *input, span name, size_t *column) {
    const int32_t word = dictionary_find_any_case(&input->names, name);
    *column = word == NOT_FOUND ? find_loosely(input, name) : input->named_columns[word];
    return *column < input->column_count;
}

gb_status lookup_check_unique(const table_reader *input, size_t column, gb_error *error) {
    const size_t other = input->columns[column].namesake;
    if (other == 0) return GB_OK;
    return GB_FAIL(error, GB_ERROR_FORMAT,
                   "columns %zu and %zu of %s are both called '%s'; rename one",
                   GB_MIN(column + 1, other), GB_MAX(column + 1, other), input->text.input.name,
                   EXCERPT(input->columns[column].name));
}

/* Zero unless `text` is the position of a column. */
static size_t position_of(const table_reader *input, span text) {
    size_t position = 0;
    for (size_t i = 0; i < text.length; i++) {
        if (!isdigit((unsigned char)text.text[i])) return 0;
        position = 10 * position + (size_t)(text.text[i] - '0');
        if (position > input->column_count) return 0;
    }
    return position;
}

static gb_status no_such_column(const table_reader *input, const char *option, span text,
                                gb_error *error) {
    if (!input->has_header && !input->is_sparse)
        return GB_FAIL(error, GB_ERROR_ARGUMENT,
                       "%s %s: %s has no header, so give a position from 1 to %zu, or pass "
                       "--header if it has one",
                       option, excerpt_of(text).text, input->text.input.name, input->column_count);
    name_list names = {0};
    for (size_t i = 0; i < input->column_count; i++)
        name_list_add(&names, input->columns[i].name);
    return GB_FAIL(error, GB_ERROR_ARGUMENT, "%s: %s has no column '%s'; it has %s", option,
                   input->text.input.name, excerpt_of(text).text, names.text);
}

static gb_status lookup_column(const table_reader *input, const char *option, span text,
                               size_t *column, gb_error *error) {
    if (lookup_name(input, text, column)) return lookup_check_unique(input, *column, error);
    const size_t position = position_of(input, text);
    *column = position - 1;
    return position > 0 ? GB_OK : no_such_column(input, option, text, error);
}

excerpt lookup_spelling(const table_reader *input, size_t column) {
    excerpt position;
    snprintf(position.text, sizeof position.text, "%zu", column + 1);
    size_t other;
    return lookup_name(input, span_of(position.text), &other)
               ? excerpt_of(span_of(input->columns[column].name))
               : position;
}

gb_status lookup_list(const table_reader *input, const char *option, const char *text,
                      column_list *found, gb_error *error) {
    size_t column;
    const char *const separators = lookup_name(input, span_of(text), &column) ? "" : ",";
    while (*text) {
        const span name = {text, strcspn(text, separators)};
        GB_TRY(lookup_column(input, option, name, &column, error));
        GB_TRY(column_list_add(found, column, error));
        text += name.length + strspn(text + name.length, ", ");
    }
    return GB_OK;
}

gb_status lookup_columns(const table_reader *input, const char *option, const dictionary *words,
                         column_list *found, gb_error *error) {
    for (size_t i = 0; i < words->count; i++)
        GB_TRY(lookup_list(input, option, words->words[i], found, error));
    return GB_OK;
}

void name_list_add(name_list *names, const char *name) {
    enum { MOST_SHOWN = 12, ROOM_FOR_ONE_MORE = sizeof(excerpt) + 40 };
    char *const end = names->text + names->length;
    const size_t room = sizeof names->text - names->length;
    names->count++;
    if (names->shown < MOST_SHOWN && room > ROOM_FOR_ONE_MORE)
        names->length +=
            (size_t)snprintf(end, room, "%s'%s'", names->shown++ ? ", " : "", EXCERPT(name));
    else
        snprintf(end, room, " and %zu more", names->count - names->shown);
}
