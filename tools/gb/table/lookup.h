/* Finds the columns that a user or a model names. */
#ifndef GB_TABLE_LOOKUP_H
#define GB_TABLE_LOOKUP_H

#include "table/table.h"

/* All zeros is an empty list. Release `items` with gb_release. */
typedef struct column_list {
    size_t *items;
    size_t count, capacity;
} column_list;

GB_MUST_USE gb_status column_list_add(column_list *list, size_t column, gb_error *error);

/* Indexes the names of a table whose columns are all there. */
GB_MUST_USE gb_status lookup_prepare(table_reader *input, gb_error *error);

/* By name; and failing that in any letter case or Unicode form, and with underscores for spaces, as
 * LightGBM writes them. Returns false if there is no such column, or several are as like. */
bool lookup_name(const table_reader *input, span name, size_t *column);

/* Fails if the column shares its name with another. */
GB_MUST_USE gb_status lookup_check_unique(const table_reader *input, size_t column,
                                          gb_error *error);

/* What to type for a column: its position, unless that is the name of another. */
excerpt lookup_spelling(const table_reader *input, size_t column);

/* Appends one column, by name or else by position from 1, or several that are joined by commas.
 * `option` is the one that gave `text`. */
GB_MUST_USE gb_status lookup_list(const table_reader *input, const char *option, const char *text,
                                  column_list *found, gb_error *error);

/* The same for each of `words`. */
GB_MUST_USE gb_status lookup_columns(const table_reader *input, const char *option,
                                     const dictionary *words, column_list *found, gb_error *error);

/* Names for a message, as many as fit: "'a', 'b' and 3 more". All zeros is an empty one. */
typedef struct name_list {
    char text[400];
    size_t count, shown, length;
} name_list;

void name_list_add(name_list *names, const char *name);

#endif
