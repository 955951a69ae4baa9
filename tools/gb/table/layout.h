/* Where a table lies in its text: the delimiter, the title, the header and the width. */
#ifndef GB_TABLE_LAYOUT_H
#define GB_TABLE_LAYOUT_H

#include "table/options.h"
#include "table/sample.h"

typedef struct layout {
    size_t first; /* The record of the sample that is the header, or else the first row. */
    bool has_header;
    size_t columns;
    size_t width; /* At least `columns`; more if rows end in bare delimiters. */
} layout;

/* Passes over the lines that the user asked to, then over one such as "sep=;", meant for Excel. */
void layout_skip_preamble(table_options *options, scanner *lines);

/* Sets `options->delimiter` to the one that splits the text most evenly. Overwrites `scratch`. */
GB_MUST_USE gb_status layout_find_delimiter(table_options *options, scanner text, sample *scratch,
                                            gb_error *error);

/* `rows` is not empty, and `expected` holds names that a header is likely to have. The status is
 * GB_ERROR_FORMAT if the record `found->first` could be a header or data. */
GB_MUST_USE gb_status layout_find(const table_options *options, const sample *rows,
                                  const dictionary *expected, layout *found, gb_error *error);

#endif
