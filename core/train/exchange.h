/* The steps of a tree that workers share: their histograms are added up between the backend's
 * summing and its search.
 *
 * A step is one sum over the team, unless its histograms are too large for one batch. Of two
 * siblings only the lighter travels, since the other is their parent's less that; and cells travel
 * packed, in half the bytes, below any node whose rows are known to fit. Every such choice follows
 * from sums that all the workers have, so they make it alike. */
#ifndef GB_TRAIN_EXCHANGE_H
#define GB_TRAIN_EXCHANGE_H

#include "backend/select.h"
#include "gb.h"

/* All zeros is closed. */
typedef struct gb_exchange {
    const gb_workers *team;
    const gb_plugin *table;
    gb_grower *grower;
    const gb_rules *rules;
    int32_t threads;
    size_t cell_count, first_bins; /* Of a histogram, and of its first feature. */

    struct gb_account *accounts; /* [node] */
    uint32_t reviewed;           /* The nodes that have had their turn to give back a slot. */

    /* Histograms that wait to be subtracted from. Memory is only touched as slots are used. */
    gb_sum *pool; /* [slot][cell] */
    uint32_t *free_slots;
    uint32_t slot_count, free_count;

    uint32_t batch_nodes;
    gb_histogram *histograms;
    int64_t *message; /* The cells that travel, and then their magnitudes. */
} gb_exchange;

/* `job` made `grower`. The pointers outlive the exchange. After a failure too, it is to be closed.
 */
GB_MUST_USE gb_status gb_exchange_open(gb_exchange *exchange, const gb_workers *team,
                                       const gb_plugin *table, gb_grower *grower,
                                       const gb_grower_job *job, const gb_cuts *cuts,
                                       gb_error *error);

/* Takes the place of histogram.build and split.find. `growth` has just been read. */
GB_MUST_USE gb_status gb_exchange_step(gb_exchange *exchange, const gb_step *step,
                                       const gb_growth *growth, gb_error *error);

void gb_exchange_close(gb_exchange *exchange);

#endif
