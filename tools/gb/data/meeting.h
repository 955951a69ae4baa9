/* The categories of a feature, or the classes of a label, while a table is being learned. Rows hold
 * numbers in the order of meeting, which the library changes once all the names are known. */
#ifndef GB_DATA_MEETING_H
#define GB_DATA_MEETING_H

#include "data/categories.h"
#include "gb.h"

/* All zeros but for `avoided` is an empty one. */
typedef struct meeting {
    double avoided; /* The number that training takes for missing, or NaN. */
    categories met;
    gb_renumbering renumbering; /* Once it has ended. */
} meeting;

GB_MUST_USE gb_status meeting_number(meeting *self, span cell, double *number, gb_error *error);

/* Fills the empty set `sorted` with what all the workers have met. */
GB_MUST_USE gb_status meeting_end(meeting *self, const gb_workers *team, categories *sorted,
                                  gb_error *error);

void meeting_destroy(meeting *self);

#endif
