#include "table/lookup.h"

#include "base/memory.h"
#include "gb_support.h"

#include <ctype.h>

bool lookup_name(const table_reader *input, span name, size_t *column) {
    const int32_t word = dictionary_find_any_case(&input->names, name);
    if (word == NOT_FOUND) return false;
    *column = input->named_columns[word];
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
    if (!input->has_header)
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

gb_status lookup_column(const table_reader *input, const char *option, span text, size_t *column,
                        gb_error *error) {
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

static gb_status append_column(const table_reader *input, const char *option, span text,
                               column_list *found, gb_error *error) {
    if (!gb_reserve(&found->items, &found->capacity, found->count + 1, sizeof *found->items))
        return GB_OUT_OF_MEMORY(error);
    return lookup_column(input, option, text, &found->items[found->count++], error);
}

gb_status lookup_columns(const table_reader *input, const char *option, const dictionary *words,
                         column_list *found, gb_error *error) {
    for (size_t i = 0; i < words->count; i++) {
        const char *rest = words->words[i];
        size_t column;
        const char *const separators = lookup_name(input, span_of(rest), &column) ? "" : ",";
        while (*rest) {
            const span name = {rest, strcspn(rest, separators)};
            GB_TRY(append_column(input, option, name, found, error));
            rest += name.length + strspn(rest + name.length, ", ");
        }
    }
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
