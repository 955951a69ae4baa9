/* The areas under the ROC and precision-recall curves, which one sort on the host gives both of. */
#ifndef GB_METRIC_CURVES_H
#define GB_METRIC_CURVES_H

#include "problem/sheet.h"

typedef struct gb_areas {
    double roc, precision;
} gb_areas;

/* Several classes or targets give the mean of their curves, in which ROC weighs a class by its
 * rows; a ranking objective gives the weighted mean over groups. A curve without both kinds of row
 * is left out, and if that leaves none the areas are NaN. */
GB_MUST_USE gb_status gb_curves_measure(const gb_sheet *sheet, gb_areas *areas, gb_error *error);

#endif
