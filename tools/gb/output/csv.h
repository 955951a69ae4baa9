/* Builds lines of CSV in memory. */
#ifndef GB_OUTPUT_CSV_H
#define GB_OUTPUT_CSV_H

#include "output/output.h"
#include "text/span.h"

/* All zeros is an empty one. Release `text` with gb_release. */
typedef struct csv {
    char *text;
    size_t length, capacity;
    bool out_of_memory; /* Once this is set, the text is not to be used. */
} csv;

/* Each adds a field. Text that a spreadsheet would run as a formula gets a leading apostrophe. */
void csv_text(csv *lines, span text);
void csv_number(csv *lines, double value);
void csv_float(csv *lines, float value);

/* The line has at least one field. */
void csv_end_line(csv *lines);

/* Adds a line of `names`, which end with NULL. */
void csv_line(csv *lines, const char *const *names);

/* Writes what has been built, and empties it. */
GB_MUST_USE gb_status csv_write(csv *lines, output_file *target, gb_error *error);

#endif
