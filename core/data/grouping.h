/* Rows gathered by a key: the query that they answer, or the time that they lasted. */
#ifndef GB_DATA_GROUPING_H
#define GB_DATA_GROUPING_H

#include "gb.h"

/* The fields are those of gb_examples. All zeros is none. */
typedef struct gb_grouping {
    uint32_t count, largest;
    uint32_t first, all_count; /* Among the groups of all workers. */
    uint32_t *order, *starts, *group_of;
} gb_grouping;

/* Puts groups in the order of their first rows, and refuses one that another worker has rows of.
 * After a failure of either too, `grouping` is to be cleared. */
GB_MUST_USE gb_status gb_grouping_by_number(gb_grouping *grouping, const int64_t *numbers,
                                            const double *labels, uint32_t rows,
                                            const gb_workers *team, gb_error *error);

/* By the magnitude of one worker's labels. */
GB_MUST_USE gb_status gb_grouping_by_time(gb_grouping *grouping, const double *labels,
                                          uint32_t rows, gb_error *error);

void gb_grouping_clear(gb_grouping *grouping);

#endif
