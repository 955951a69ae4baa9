/* A copy, on every worker, of all the workers' rows of a sheet. It is for what cannot be added up
 * from parts: a curve, Cox's risk sets, or the caller's own metric. */
#ifndef GB_PROBLEM_WHOLE_H
#define GB_PROBLEM_WHOLE_H

#include "problem/sheet.h"

/* All zeros is none yet. It stays where it was first used, and serves one sheet. */
typedef struct gb_whole {
    gb_labels labels; /* With that sheet's weights, and a team of one. */
    gb_targets targets;
    gb_sheet sheet;
} gb_whole;

/* Gives a sheet of all the rows under their present margins: `own` itself, for a team of one. After
 * a failure too, `whole` is to be cleared. */
GB_MUST_USE gb_status gb_whole_update(gb_whole *whole, const gb_sheet *own, const gb_sheet **all,
                                      gb_error *error);
void gb_whole_clear(gb_whole *whole);

#endif
