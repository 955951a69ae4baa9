/* The files that LightGBM keeps beside a table, under its name and a suffix, with a number a line.
 */
#ifndef GB_DATA_BESIDE_H
#define GB_DATA_BESIDE_H

#include "gb_types.h"

#define BESIDE_GROUPS ".query"
#define BESIDE_WEIGHTS ".weight"

bool beside_exists(const char *table, const char *suffix);

/* One such file, which gives a value for each row of its table in turn. All zeros is none. */
typedef struct beside_file {
    char name[256];
    bool has_sizes; /* Of groups, rather than weights. */
    double *numbers;
    size_t count;
    uint64_t rows, used; /* That it has values for, and that have asked for one. */
    size_t group;        /* That of the latest row, counted from one... */
    uint64_t group_end;  /* ...and the row that follows it. */
} beside_file;

/* `file` is to be closed whatever the result. */
GB_MUST_USE gb_status beside_open(beside_file *file, const char *table, const char *suffix,
                                  gb_error *error);

/* Writes the next rows' weights, or the numbers of their groups, as far as it has them. */
void beside_read(beside_file *file, size_t rows, double *values);

/* Fails unless it had as many values as its table had rows. */
GB_MUST_USE gb_status beside_check_end(const beside_file *file, gb_error *error);

void beside_close(beside_file *file);

#endif
