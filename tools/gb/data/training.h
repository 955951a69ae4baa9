/* From the tables that a command line names to datasets. */
#ifndef GB_DATA_TRAINING_H
#define GB_DATA_TRAINING_H

#include "options.h"

/* The options that say what to make of the columns. */
#define ROLE_OPTIONS                                                                               \
    (OPTION(LABEL) | OPTION(WEIGHT) | OPTION(WEIGHT_FILE) | OPTION(GROUP) | OPTION(OFFSET) |       \
     OPTION(IGNORE))
#define TRAINING_OPTIONS                                                                           \
    (ROLE_OPTIONS | OPTION(USE) | OPTION(CATEGORICAL) | OPTION(TEXT) | OPTION(OUTPUT) |            \
     OPTION(QUIET) | TABLE_OPTIONS)

/* All zeros is an empty one. */
typedef struct training_sets {
    gb_dataset *training, *validation; /* The same one if --valid names the training files. */
} training_sets;

/* Reads and bins this worker's share of the operands and of --valid, and says how they were read.
 * `earlier` is the model of --continue or the checkpoint to resume, or NULL. Destroy `sets`
 * whatever the result. */
GB_MUST_USE gb_status training_load(training_sets *sets, const settings *given,
                                    const gb_model *earlier, gb_error *error);
void training_sets_destroy(training_sets *sets);

#endif
