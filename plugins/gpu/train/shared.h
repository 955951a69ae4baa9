/* What a tree that is shared with other workers needs besides; see shared.cu. */
#ifndef GPU_SHARED_H
#define GPU_SHARED_H

#include "runtime/staging.h"
#include "train/bins.h"

#ifdef __cplusplus
extern "C" {
#endif

/* Of this worker's rows in a node. */
typedef struct gpu_load {
    gb_sum sum;
    int64_t magnitude;
} gpu_load;

/* The host's side, with pointers to the device. All zeros is none. */
typedef struct gpu_sharing {
    gpu_column *columns; /* The large features, then the small, with the cells of a gb_histogram. */
    uint32_t large, small;
    gpu_load *loads; /* By node of the batch, */
    gpu_cell *cells; /* as are the histograms to search. */
    size_t load_room, cell_room;
    gpu_stage *stage; /* Where a batch lies on its way in or out. */
} gpu_sharing;

gb_status gpu_shared_create(gb_grower *grower, const uint8_t *traits, gb_error *error);
void gpu_shared_destroy(gb_grower *grower);

gb_status gpu_sum_batch(gb_grower *grower, const gb_step *step, const gb_node_batch *batch,
                        gb_error *error);
gb_status gpu_search_batch(gb_grower *grower, const gb_step *step, const gb_node_batch *batch,
                           gb_error *error);

#ifdef __cplusplus
}
#endif

#endif
