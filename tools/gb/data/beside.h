/* The files that LightGBM keeps beside a table, under its name and a suffix, with a number a line.
 */
#ifndef GB_DATA_BESIDE_H
#define GB_DATA_BESIDE_H

#include "gb_types.h"

#define BESIDE_GROUPS ".query"
#define BESIDE_WEIGHTS ".weight"

bool beside_exists(const char *table, const char *suffix);

/* Each writes a value for each of the table's rows. The groups are runs of the sizes given. */
GB_MUST_USE gb_status beside_read_groups(const char *table, size_t rows, double *groups,
                                         gb_error *error);
GB_MUST_USE gb_status beside_read_weights(const char *table, size_t rows, double *weights,
                                          gb_error *error);

#endif
