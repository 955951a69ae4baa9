/* Growing trees on a backend, whatever their derivatives come from. */
#ifndef GB_TRAIN_GROW_H
#define GB_TRAIN_GROW_H

#include "data/dataset.h"
#include "train/harvest.h"

/* All zeros is closed. */
typedef struct gb_growing {
    const gb_plugin *table;
    gb_grower *grower;
    uint32_t rows, max_depth;
} gb_growing;

/* `binned` holds the dataset's bins on the backend that `device` belongs to. The arguments outlive
 * `growing`. After a failure too, it is to be closed. */
GB_MUST_USE gb_status gb_growing_open(gb_growing *growing, gb_device *device,
                                      const gb_dataset *dataset, const gb_binned *binned,
                                      const gb_params *params, gb_harvest *harvest,
                                      gb_error *error);

/* Queues a tree. */
GB_MUST_USE gb_status gb_growing_tree(gb_growing *growing, const gb_tree_job *job, gb_error *error);

/* Waits until the harvest holds every tree so far. */
GB_MUST_USE gb_status gb_growing_flush(gb_growing *growing, gb_error *error);

void gb_growing_close(gb_growing *growing);

#endif
