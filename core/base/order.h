/* Sorting rows by a key. */
#ifndef GB_BASE_ORDER_H
#define GB_BASE_ORDER_H

#include "base/sort.h"

/* Rearranges `rows` so that their keys[row] rise. Rows with equal keys keep their order. */
GB_MUST_USE gb_status gb_order_by(const uint64_t *keys, uint32_t *rows, uint32_t count,
                                  gb_error *error);

/* The rows from zero to `count`, in the order of their keys. Release `*rows` after a failure too.
 */
GB_MUST_USE gb_status gb_order_all(const uint64_t *keys, uint32_t count, uint32_t **rows,
                                   gb_error *error);

#endif
