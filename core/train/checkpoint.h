/* Checkpoints. One is an ordinary model with every round so far: sums, random numbers and early
 * stopping all follow from its trees, its length and its history. A mark on it says where its
 * training began, and holds a digest of the data and parameters. */
#ifndef GB_TRAIN_CHECKPOINT_H
#define GB_TRAIN_CHECKPOINT_H

#include "train/run.h"

typedef struct gb_checkpoints {
    const char *path; /* NULL for none, as on every worker but the first. */
    uint32_t interval;
    uint32_t first_round; /* Of this training, whether or not it has been broken off. */
    char mark[32];
} gb_checkpoints;

/* Refuses a path that cannot be written, and a resumption of anything but this very training. */
GB_MUST_USE gb_status gb_checkpoints_plan(gb_checkpoints *checkpoints, const gb_run *run,
                                          gb_error *error);

GB_MUST_USE gb_status gb_checkpoints_write(const gb_checkpoints *checkpoints, gb_run *run,
                                           gb_error *error);

#endif
