/* A round of boosting on a backend: the derivatives, then the trees. */
#ifndef GB_TRAIN_BOOSTER_H
#define GB_TRAIN_BOOSTER_H

#include "problem/whole.h"
#include "train/custom.h"
#include "train/grow.h"
#include "train/session.h"

/* All zeros is closed. It stays where it was opened. */
typedef struct gb_booster {
    const gb_session *session;
    const gb_sheet *sheet;
    gb_growing growing;
    gb_buffer *gradients, *magnitudes, *scales;

    /* Among workers. */
    gb_magnitudes *counts;      /* [output]: on the host, to be added up. */
    gb_whole whole;             /* For Cox's model, */
    gb_buffer *whole_gradients; /* as these are. */
    gb_custom custom;
} gb_booster;

/* `sheet` holds the training rows. The arguments outlive the booster. After a failure too, it is to
 * be closed. */
GB_MUST_USE gb_status gb_booster_open(gb_booster *booster, const gb_session *session,
                                      const gb_sheet *sheet, gb_error *error);

/* Queues the trees of the model's round `number`, counted from zero. */
GB_MUST_USE gb_status gb_booster_round(gb_booster *booster, uint32_t number,
                                       const gb_follower *followers, uint32_t follower_count,
                                       gb_error *error);

void gb_booster_close(gb_booster *booster);

#endif
