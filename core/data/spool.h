/* Rows that are kept to be read again: in memory, or in a private file that has no name. */
#ifndef GB_DATA_SPOOL_H
#define GB_DATA_SPOOL_H

#include "data/parcel.h"

#include <stdio.h>

/* All zeros is empty, and in memory. After a failure too, it is to be cleared. */
typedef struct gb_spool {
    gb_parcel **parcels; /* While there is no file. */
    size_t count, room;
    uint64_t bytes, largest;
    FILE *file;
} gb_spool;

GB_MUST_USE gb_status gb_spool_add(gb_spool *spool, const gb_rows *rows, gb_error *error);

/* Moves the rows so far to a file, where those to come go too. */
GB_MUST_USE gb_status gb_spool_spill(gb_spool *spool, gb_error *error);

/* Passes the rows to `task` as they were added. No more may be added afterwards. */
GB_MUST_USE gb_status gb_spool_replay(const gb_spool *spool, gb_rows_task *task, void *context,
                                      gb_error *error);

void gb_spool_clear(gb_spool *spool);

#endif
