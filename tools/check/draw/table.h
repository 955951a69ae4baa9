/* Random cuts, tables whose values lie on and beside them, and matrices of those tables. */
#ifndef CHECK_DRAW_TABLE_H
#define CHECK_DRAW_TABLE_H

#include "trial.h"

typedef struct check_table {
    gb_cuts cuts;
    uint32_t rows;
    gb_type type;              /* Every value fits it exactly. */
    const double *values;      /* [row][feature] */
    const gb_listing *listing; /* Or NULL. */
} check_table;

/* Some features have `most_cuts` cuts and some have none. Some are nearly constant, some are always
 * missing, and some repeat another, so that their splits tie. */
check_table check_draw_table(check_trial *trial, uint32_t rows, uint32_t features,
                             uint32_t most_cuts);

/* Other rows with the same cuts. */
check_table check_draw_rows(check_trial *trial, const check_table *like, uint32_t rows);

/* The cuts of one feature. */
const double *check_table_cuts(const check_table *table, uint32_t feature, uint32_t *count);

/* A number from -1 to 1 that depends on a row's bins in the first features, for trees to find. */
double check_table_signal(const check_table *table, uint32_t row);

/* The table's dense features alone. Its cuts are not to be used. */
check_table check_table_dense_part(check_trial *trial, const check_table *table);

/* A copy of some rows in a random layout. Reading past its end is a fault. */
gb_matrix check_draw_matrix(check_trial *trial, const check_table *table, uint32_t first_row,
                            uint32_t rows);

#endif
