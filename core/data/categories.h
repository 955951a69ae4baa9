/* Checking the categorical columns of a table to train on. */
#ifndef GB_DATA_CATEGORIES_H
#define GB_DATA_CATEGORIES_H

#include "data/rows.h"

/* Refuses any value that is neither missing nor the number of a category. `levels` may be NULL. */
GB_MUST_USE gb_status gb_categories_check(const gb_rows *rows, const gb_levels *levels,
                                          double missing, int32_t threads, gb_error *error);

#endif
