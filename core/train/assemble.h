/* Making a model of a run. */
#ifndef GB_TRAIN_ASSEMBLE_H
#define GB_TRAIN_ASSEMBLE_H

#include "train/run.h"

/* The attribute that marks a checkpoint. */
#define GB_CHECKPOINT_KEY "libgb.checkpoint"

/* How much of a run counts, in rounds from the very first of an earlier model. */
typedef struct gb_extent {
    uint32_t kept, recorded;
} gb_extent;

/* `mark` is the value of that attribute, or NULL. The run can go on afterwards. */
GB_MUST_USE gb_status gb_assemble(gb_run *run, gb_extent extent, const char *mark, gb_model **model,
                                  gb_error *error);

#endif
