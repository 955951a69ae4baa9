/* Growing trees on a backend, whatever their derivatives come from. */
#ifndef GB_TRAIN_GROW_H
#define GB_TRAIN_GROW_H

#include "data/dataset.h"
#include "train/constraints.h"
#include "train/exchange.h"
#include "train/frontier.h"
#include "train/harvest.h"

/* All zeros is closed. It stays where it was opened. */
typedef struct gb_growing {
    const gb_plugin *table;
    gb_grower *grower;
    gb_harvest harvest;
    gb_rules rules;
    gb_constraints constraints;
    gb_frontier frontier; /* Open only if there is a budget of leaves. */
    gb_exchange exchange; /* Open only among workers. */
    uint32_t rows, max_depth;
    uint64_t key;
} gb_growing;

/* The buffers are those of gb_gradient_job. */
typedef struct gb_round {
    uint32_t number;
    gb_buffer *gradients;
    const gb_buffer *magnitudes;
    gb_buffer *sums;
    const gb_follower *followers;
    uint32_t follower_count;
} gb_round;

/* The GB_OPTION_* that growing with these parameters needs, followers aside. */
uint64_t gb_growing_options(const gb_params *params, const gb_names *names);

/* `binned` holds the dataset's bins on the backend that `device` belongs to. The arguments outlive
 * `growing`. After a failure too, it is to be closed. */
GB_MUST_USE gb_status gb_growing_open(gb_growing *growing, gb_device *device,
                                      const gb_dataset *dataset, const gb_binned *binned,
                                      const gb_params *params, uint32_t outputs, gb_error *error);

/* Queues num_parallel_tree trees for each output in turn. */
GB_MUST_USE gb_status gb_growing_round(gb_growing *growing, const gb_round *round, gb_error *error);

/* Waits for every tree so far and shows them, until the next round, as a forest's arrays. */
GB_MUST_USE gb_status gb_growing_trees(gb_growing *growing, gb_forest *trees, gb_error *error);

void gb_growing_close(gb_growing *growing);

#endif
