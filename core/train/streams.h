/* The uses of `seed`, each with random numbers of its own. */
#ifndef GB_TRAIN_STREAMS_H
#define GB_TRAIN_STREAMS_H

#include "gb_random.h"
#include "params/params.h"

typedef enum gb_stream { GB_STREAM_TREES, GB_STREAM_PAIRS, GB_STREAM_FOLDS } gb_stream;

static inline uint64_t gb_stream_key(const gb_params *params, gb_stream stream) {
    return gb_random((uint64_t)params->seed, stream);
}

#endif
