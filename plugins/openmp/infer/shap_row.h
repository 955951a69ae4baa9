/* SHAP values for one row, with a split in each lane.
 *
 * A *grove* is a few trees of one output, whose splits are queued breadth first and taken a vector,
 * or *packet*, at a time. Going down, a packet packs the reach of those children that are splits
 * onto the end of the queue; coming up, it unpacks their values. Lanes stay full whatever the shape
 * of the trees. */
#ifndef GB_OPENMP_INFER_SHAP_ROW_H
#define GB_OPENMP_INFER_SHAP_ROW_H

#include "infer/shap_lanes.h"

#define groves_create PER_ISA(groves_create)
#define groves_destroy PER_ISA(groves_destroy)
#define shap_row_bytes PER_ISA(shap_row_bytes)
#define shap_row_run PER_ISA(shap_row_run)

typedef struct groves {
    struct grove *by_rank; /* Filled in at the first rank of each grove. */
    struct packet *packets;
    struct bundle *bundles;
    uint32_t most_packets; /* In a grove. */
} groves;

/* False if memory ran out; `self`, which starts as zeros, is to be destroyed either way. */
bool groves_create(groves *self, const router *routes, const gb_shap_plan *plan);
void groves_destroy(groves *self);

/* The size of a task's scratch. */
size_t shap_row_bytes(const groves *self, const gb_plan *plan, const gb_shap_plan *shap_plan);

/* The task has one row. */
void shap_row_run(const groves *self, const shap_task *task);

#endif
