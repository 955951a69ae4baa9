/* What training measured and chose, for people. */
#ifndef GB_OUTPUT_METRICS_H
#define GB_OUTPUT_METRICS_H

#include "gb.h"
#include "output/csv.h"

/* Shows a round's progress with its metrics, or that the rounds are still being chosen. */
void metrics_progress(const gb_progress *progress);

/* Says what a model is, what it records of its training, and its metrics at the rounds that count.
 */
void metrics_report(const gb_model_info *model);

/* Adds a line for each round and series. `deviations` may be NULL. */
void metrics_tabulate(const gb_history *values, const gb_history *deviations, uint32_t first_round,
                      csv *lines);

#endif
