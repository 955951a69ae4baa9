/* Reads a table as people save one, a block at a time. docs/command.md has the rules.
 *
 * Open the table, look at its columns, ask for those that are wanted, then read until no rows come.
 * Nothing here depends on the number of threads. */
#ifndef GB_TABLE_TABLE_H
#define GB_TABLE_TABLE_H

#include "table/column.h"
#include "table/files.h"
#include "table/window.h"

typedef struct table_reader {
    table_options options; /* The user's, with what the file has shown filled in. */
    int32_t threads;
    file_list files;
    size_t head_file;     /* The first that is not empty. It shows the layout of all. */
    size_t title_records; /* Above its header or first row. */
    size_t file;          /* The one in `text`. */
    file_range unread;
    bool has_begun; /* To read rows. */
    window text;
    bool has_header;
    table_column *columns; /* `width` of them. */
    /* Columns past the count have neither names nor values in the first rows: they come from bare
     * delimiters. Before reading, the count may be raised as far as the width. */
    size_t column_count, width;
    /* For each field of a row of this file: its column, and while rows are read a copy of that. */
    size_t *order;
    table_column *fields;
    dictionary names;
    size_t *named_columns;  /* For each of `names`, the first column that has it. */
    dictionary loose_names; /* The same two, for names as lookup_name loosens them. */
    size_t *loose_columns;
    /* LIBSVM. Its indices have so far been below `index_end`; those from `index_limit` on, unless
     * that is zero, are dropped. */
    bool is_sparse;
    size_t index_end, index_limit;
    size_t value_slots, text_slots;
    uint64_t title_lines, rows, empty_rows; /* Since the files were chosen. */
    uint64_t file_rows;
    uint64_t totals_line; /* Of the latest row, if it begins with a word such as "Total". */
} table_reader;

/* As in gb_matrix. */
typedef struct sparse_rows {
    double *values;
    int32_t *indices;
    int64_t *starts;
    size_t count, value_capacity, index_capacity, start_capacity;
} sparse_rows;

/* All zeros is an empty set of rows. */
typedef struct table_rows {
    double *values; /* [count][value_slots]. Reading appends; set `count` to zero to stream. */
    size_t count, capacity;
    size_t fresh; /* How many the latest read added. */
    span *texts;  /* [fresh][text_slots], valid until the next read. */
    size_t text_capacity;
    sparse_rows entries; /* In place of `values`, if the table is sparse. */
} table_rows;

/* Reads as far as the first row. `files` and `options` are borrowed until the table is closed;
 * `expected` holds names that a header is likely to have. `input` starts as zeros, and is to be
 * closed whatever the result. */
GB_MUST_USE gb_status table_open(table_reader *input, file_list files, const table_options *options,
                                 const dictionary *expected, int32_t threads, gb_error *error);
void table_close(table_reader *input);

/* Has reading begin again, and cover only these files. */
void table_choose_files(table_reader *input, file_range files);

/* Ask for a column as numbers, or as it is spelled. Each returns the column's slot, and slots are
 * numbered in the order of asking. The values of VALUE_TEXT are left for the caller to fill. */
int32_t table_want_values(table_reader *input, size_t column, value_type type);
int32_t table_want_text(table_reader *input, size_t column);

/* As table_want_text, for a column whose cells the caller will pass to value_read. */
int32_t table_want_readable_text(table_reader *input, size_t column);

/* Reads the next block's rows, which are of one file. There are none only at the end. */
GB_MUST_USE gb_status table_read(table_reader *input, table_rows *rows, gb_error *error);
void table_rows_destroy(table_rows *rows);

/* Fails with a sentence about a cell of the latest read, which `predicate` completes. `predicate`
 * may be `error->message`. */
GB_MUST_USE gb_status table_reject_cell(const table_reader *input, size_t column, span cell,
                                        const char *predicate, gb_error *error);

/* The table's file, or its first and last, for a message. */
typedef struct table_name {
    char text[600];
} table_name;

table_name table_name_of(const table_reader *input);

/* Says in a line or two how the table was read. */
void table_report(const table_reader *input);

#endif
