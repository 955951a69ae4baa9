/* A metric's value for the margins of a sheet. */
#ifndef GB_METRIC_MEASURE_H
#define GB_METRIC_MEASURE_H

#include "metric/metrics.h"
#include "problem/sheet.h"

/* Writes a value for each metric, which the sheet's targets have been admitted to. */
GB_MUST_USE gb_status gb_measure(const gb_sheet *sheet, const gb_metrics *metrics, double *values,
                                 gb_error *error);

#endif
