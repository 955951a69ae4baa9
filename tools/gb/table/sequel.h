/* The files of a table after the one that showed its layout. Each is held to that layout, but may
 * have the columns in another order. */
#ifndef GB_TABLE_SEQUEL_H
#define GB_TABLE_SEQUEL_H

#include "table/table.h"

/* Puts the next unread file in the window, as far as its first row. */
GB_MUST_USE gb_status sequel_open(table_reader *input, gb_error *error);

/* Copies the columns, as they have been asked for, to the `fields` of the file in the window. */
void sequel_arrange(table_reader *input);

/* Adds rows of later files to the sample of a short first one, so that columns are judged as if the
 * files were joined. Their text lies in the window beyond its end. */
GB_MUST_USE gb_status sequel_extend_sample(table_reader *input, sample *rows, gb_error *error);

#endif
