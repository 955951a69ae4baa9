/* One training run's state on a backend, and the rounds that drive it. */
#ifndef GB_TRAIN_BOOSTER_H
#define GB_TRAIN_BOOSTER_H

#include "train/grow.h"
#include "train/problem.h"

/* All zeros is closed. */
typedef struct gb_booster {
    const gb_plugin *table;
    gb_device *device;
    gb_growing growing;
    gb_buffer *labels, *weights, *intercepts, *sums, *gradients, *magnitudes;
    const gb_problem *problem;
    int32_t threads;
} gb_booster;

/* The arguments outlive the booster. After a failure too, it is to be closed. */
GB_MUST_USE gb_status gb_booster_open(gb_booster *booster, const gb_dataset *dataset,
                                      const gb_binned *binned, const gb_problem *problem,
                                      const double *intercepts, const gb_params *params,
                                      gb_harvest *harvest, gb_error *error);

/* Queues a tree for each output. */
GB_MUST_USE gb_status gb_booster_round(gb_booster *booster, uint32_t number, gb_error *error);

/* Waits until the harvest holds every tree so far. */
GB_MUST_USE gb_status gb_booster_flush(gb_booster *booster, gb_error *error);

void gb_booster_close(gb_booster *booster);

#endif
