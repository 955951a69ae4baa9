/* A matrix of separate columns, which its owner converts on request. Nothing but a window reads
 * one, so gb_matrix_accept refuses it. */
#ifndef GB_DATA_COLUMNS_H
#define GB_DATA_COLUMNS_H

#include "gb_types.h"

/* gb_matrix_accept, for a caller that can take separate columns too. */
GB_MUST_USE gb_status gb_columns_accept(gb_matrix *own, const gb_matrix *given, gb_error *error);

/* How many rows stay in the caches of `threads` cores between being written and being used. */
int64_t gb_columns_batch_rows(const gb_matrix *source, int32_t threads);

/* A dense matrix with room for `rows` rows of `source`, laid out for gb_columns_read. Its values
 * are NULL if memory ran out, and are otherwise for gb_release. */
gb_matrix gb_columns_make_batch(const gb_matrix *source, int64_t rows);

/* Fills the batch with the rows of `source` from `first_row` on. */
void gb_columns_read(const gb_matrix *source, int64_t first_row, const gb_matrix *batch,
                     int32_t threads);

#endif
