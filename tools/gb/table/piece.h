/* A run of whole records, which one thread parses. */
#ifndef GB_TABLE_PIECE_H
#define GB_TABLE_PIECE_H

#include "table/table.h"

typedef enum flaw_kind { FLAW_NONE, FLAW_CELL, FLAW_WIDTH, FLAW_HEADER } flaw_kind;

/* What is wrong with a row. */
typedef struct flaw {
    flaw_kind kind;
    span text;    /* The cell, or the start of the row. */
    size_t count; /* The cell's place in the row, or the row's number of fields. */
    gb_error predicate;
} flaw;

typedef struct piece {
    char *begin, *end;
    size_t lines;
    bool suspect; /* Whether it is not UTF-8. */
    /* Room for piece_most_rows. */
    double *values;
    span *texts;
    size_t rows, empty_rows;
    char *last_row;
    flaw first_flaw;
} piece;

/* Counts its lines and checks its encoding. */
void piece_measure(piece *part);

size_t piece_most_rows(const table_reader *input, const piece *part);

/* Stops after the first row that has a flaw. */
void piece_parse(const table_reader *input, piece *part);

#endif
