/* A table's bins, as one backend holds them. */
#ifndef GB_DATA_BINNED_H
#define GB_DATA_BINNED_H

#include "backend/select.h"
#include "data/listing.h"

/* All zeros is empty. After a failure too, it is to be cleared. */
typedef struct gb_binned {
    const gb_backend *backend;
    gb_device *device;
    gb_bins *bins;
    gb_bins_job job;
    gb_lister *lister; /* Holds the listing. A copy shares its source's instead. */
    bool is_resident;  /* Its rows came from the device, which alone has the listing. */
    gb_cuts numbering; /* The cuts that a copy was binned with. */
} gb_binned;

/* `survey` outlives the result. No `rows` make one blank row, since a backend needs one. */
GB_MUST_USE gb_status gb_binned_begin(gb_binned *binned, const gb_backend *backend,
                                      const gb_survey *survey, uint32_t rows, int32_t threads,
                                      gb_error *error);

/* Rows come in order. The matrix is dense or sparse, has every column, and is on the host or,
 * as all the others then are, on the backend's device. */
GB_MUST_USE gb_status gb_binned_add(gb_binned *binned, const gb_matrix *matrix, uint32_t first_row,
                                    gb_error *error);
GB_MUST_USE gb_status gb_binned_finish(gb_binned *binned, gb_error *error);

/* Gives `backend` the bins that another holds in `source`, which outlives the result. */
GB_MUST_USE gb_status gb_binned_copy(gb_binned *binned, const gb_backend *backend,
                                     const gb_binned *source, int32_t threads, gb_error *error);

void gb_binned_clear(gb_binned *binned);

#endif
