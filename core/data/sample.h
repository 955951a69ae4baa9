/* The rows that cuts are chosen from. A row of positive weight is drawn if a hash of its number in
 * the table is within a bar, so the choice does not depend on batches, layouts or workers. The bar
 * falls as rows come, and those that it passes are dropped. */
#ifndef GB_DATA_SAMPLE_H
#define GB_DATA_SAMPLE_H

#include "data/renumbering.h"
#include "workers/team.h"

/* What was drawn from one run of rows. */
typedef struct gb_sample_part {
    gb_matrix matrix; /* Has these rows alone, unless the sample is in place. */
    gb_parcel *parcel;
    uint32_t *numbers, count; /* In the table. */
} gb_sample_part;

/* After a failure too, it is to be cleared. */
typedef struct gb_sample {
    uint32_t wanted;
    int32_t threads;
    uint32_t first_row; /* Of this worker. */
    bool is_in_place;   /* The one run to come is the whole table, and outlives the sample. */

    uint64_t eligible;
    uint32_t rows;
    gb_sample_part *parts;
    size_t count, room;
    gb_gathered shared;
} gb_sample;

/* How many rows are enough for so many bins. */
uint32_t gb_sample_size(uint32_t max_bin);

/* A gb_rows_task. Separate columns can be drawn from only in place. */
GB_MUST_USE gb_status gb_sample_draw(void *sample, const gb_rows *rows, gb_error *error);

/* Leaves each worker with the sample of the whole table, in the table's numbering. */
GB_MUST_USE gb_status gb_sample_finish(gb_sample *sample, const gb_renumberer *renumberer,
                                       const gb_workers *team, gb_error *error);

void gb_sample_clear(gb_sample *sample);

#endif
