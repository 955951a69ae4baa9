/* A column of a table, and what its first rows show about it. */
#ifndef GB_TABLE_COLUMN_H
#define GB_TABLE_COLUMN_H

#include "table/sample.h"
#include "table/value.h"

enum { NO_SLOT = -1 };

/* The name of a column that has none, from its position counted from 1. */
#define POSITIONAL_NAME "column_%zu"

/* How the cells of a column of text name their categories. */
typedef enum text_reading {
    TEXT_INFERRED, /* As they are spelled, unless that means a missing value. */
    TEXT_BY_VALUE, /* Likewise, but 10 and 10.0 are one. */
    TEXT_LITERAL,  /* As they are spelled, even "NA". */
} text_reading;

typedef struct table_column {
    const char *name;
    bool has_heading;   /* Otherwise its name is its position. */
    size_t namesake;    /* The position from 1 of another column of this name, or zero. */
    value_type type;    /* Never VALUE_MISSING. The reader of the table may set another. */
    bool is_identifier; /* Whether it seems to name rows rather than describe them. */
    bool has_units;     /* Whether it is text only because its many numbers carry units. */
    bool has_values;    /* Whether it is text although most of its cells are not. */
    text_reading reading;
    bool totals_are_data; /* Whether a word such as "Total" is one of its ordinary values. */
    span example;         /* Its first cell of text, valid until rows are read. */
    evidence seen;
    bool is_read;                  /* Whether its values are wanted, so that its evidence counts. */
    int32_t value_slot, text_slot; /* Its places in a row of table_rows, or NO_SLOT. */
} table_column;

/* Judges the column at `index` by the records of `rows` from `first` on. `heading` is its cell of
 * the header, or NULL if the table has none. */
GB_MUST_USE gb_status column_infer(table_column *column, const char *heading,
                                   const table_options *options, const sample *rows, size_t first,
                                   size_t index, gb_error *error);

/* Whether a cell is a word such as "Total". */
bool column_says_total(span cell);

#endif
