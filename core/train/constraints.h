/* What each feature may do in a tree, from its kind and the two constraint parameters. */
#ifndef GB_TRAIN_CONSTRAINTS_H
#define GB_TRAIN_CONSTRAINTS_H

#include "params/params.h"

/* The arrays are those of gb_grower_job. */
typedef struct gb_constraints {
    uint8_t *traits;
    uint64_t *groups;
    uint32_t group_words;
    bool monotone;
} gb_constraints;

/* After a failure too, it is to be cleared. */
GB_MUST_USE gb_status gb_constraints_read(gb_constraints *constraints, const gb_params *params,
                                          const gb_names *names, uint32_t features,
                                          gb_error *error);
void gb_constraints_clear(gb_constraints *constraints);

#endif
