/* LIBSVM text: on each line a label, perhaps "qid:GROUP", and then "INDEX:VALUE" for each entry.
 * The label and the group are the table's columns, and the entries go to its sparse rows. */
#ifndef GB_TABLE_LIBSVM_H
#define GB_TABLE_LIBSVM_H

#include "table/scanner.h"
#include "table/table.h"

enum { LIBSVM_LABEL, LIBSVM_GROUP };

/* The number of columns that `lines` have as LIBSVM, or zero if they are something else. */
size_t libsvm_recognise(scanner lines);

/* Appends the rows of the whole lines that the window has left. */
GB_MUST_USE gb_status libsvm_read(table_reader *input, table_rows *rows, gb_error *error);

#endif
