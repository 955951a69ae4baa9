/* A table's bins, as one backend holds them. */
#ifndef GB_DATA_BINNED_H
#define GB_DATA_BINNED_H

#include "backend/select.h"
#include "data/cuts.h"

/* All zeros is empty. After a failure too, it is to be cleared. */
typedef struct gb_binned {
    const gb_backend *backend;
    gb_device *device;
    gb_bins *bins;
    gb_bins_job job;
    gb_listing *own_listing; /* A copy shares its source's instead. */
    gb_cuts numbering;       /* The cuts that a copy was binned with. */
} gb_binned;

/* `survey` outlives the result. */
GB_MUST_USE gb_status gb_binned_make(gb_binned *binned, const gb_backend *backend,
                                     const gb_survey *survey, const gb_matrix *matrix,
                                     int32_t threads, gb_error *error);

/* Gives `backend` the bins that another holds in `source`, which outlives the result. */
GB_MUST_USE gb_status gb_binned_copy(gb_binned *binned, const gb_backend *backend,
                                     const gb_binned *source, int32_t threads, gb_error *error);

void gb_binned_clear(gb_binned *binned);

#endif
