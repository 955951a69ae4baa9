/* A hash that tells whether two readings of a table gave the same rows. */
#ifndef GB_DATA_FINGERPRINT_H
#define GB_DATA_FINGERPRINT_H

#include "data/rows.h"

/* That of a table is the sum of those of its parts, however it is cut and whatever their types and
 * layouts. The matrix is dense or sparse. */
uint64_t gb_fingerprint(const gb_rows *rows, int32_t threads);

#endif
