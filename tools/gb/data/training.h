/* From a table to a dataset. */
#ifndef GB_DATA_TRAINING_H
#define GB_DATA_TRAINING_H

#include "options.h"

/* Reads and bins the table that is the first operand, and says how it was read. */
GB_MUST_USE gb_status training_load(const settings *given, gb_dataset **dataset, gb_error *error);

#endif
