/* A table's targets and margins as a backend holds them. A worker without rows has only `sums`, for
 * the one blank row of its bins. */
#ifndef GB_PROBLEM_SHEET_H
#define GB_PROBLEM_SHEET_H

#include "problem/targets.h"

/* An open device. */
typedef struct gb_site {
    const gb_plugin *table;
    gb_device *device;
    int32_t threads;
} gb_site;

static inline gb_status gb_site_upload(const gb_site *site, gb_buffer *buffer, size_t offset,
                                       const void *source, size_t bytes, gb_error *error) {
    return site->table->memory->upload(site->device, buffer, offset, source, bytes, site->threads,
                                       error);
}

static inline gb_status gb_site_download(const gb_site *site, const gb_buffer *buffer,
                                         size_t offset, void *target, size_t bytes,
                                         gb_error *error) {
    return site->table->memory->download(site->device, buffer, offset, target, bytes, site->threads,
                                         error);
}

/* The host's arrays, as in gb_examples. They outlive the sheet. */
typedef struct gb_sheet_source {
    const gb_targets *targets;
    const double *weights, *intercepts, *offsets;
    const float *sums; /* To start from, or NULL for zeros. */
} gb_sheet_source;

/* All zeros is closed. */
typedef struct gb_sheet {
    gb_site site;
    gb_sheet_source source;
    gb_examples examples;
    gb_buffer *sums, *total, *weights;
    double weight;       /* Of all workers' rows. */
    double group_weight; /* Of all groups where rows are ranked, or of the events in Cox's model. */

    uint32_t owned_count;
    gb_buffer *owned[12];
} gb_sheet;

static inline const gb_workers *gb_sheet_team(const gb_sheet *sheet) {
    return &sheet->source.targets->source->team;
}

/* After a failure of either too, `sheet` is to be closed. */
GB_MUST_USE gb_status gb_sheet_open(gb_sheet *sheet, gb_site site, const gb_sheet_source *source,
                                    gb_error *error);

/* The same rows and margins under other weights. Both arguments outlive `sheet`. */
GB_MUST_USE gb_status gb_sheet_reweigh(gb_sheet *sheet, const gb_sheet *other,
                                       const double *weights, gb_error *error);

/* From the first of these to the second, the sheet is not used and the host's weights may change.
 */
void gb_sheet_drop_weights(gb_sheet *sheet);
GB_MUST_USE gb_status gb_sheet_take_weights(gb_sheet *sheet, gb_error *error);

void gb_sheet_close(gb_sheet *sheet);

/* Adds up a metric's terms over all workers. `job` needs only its metric, loss, link and output. */
GB_MUST_USE gb_status gb_sheet_total(const gb_sheet *sheet, gb_metric_job job, double *total,
                                     gb_error *error);

/* One sheet's margins on the host. All zeros is none yet. */
typedef struct gb_margins {
    double *values; /* [row][output] */
    float *sums;
} gb_margins;

/* Brings `margins` up to date. After a failure too, they are to be cleared. */
GB_MUST_USE gb_status gb_sheet_margins(const gb_sheet *sheet, gb_margins *margins, gb_error *error);
void gb_margins_clear(gb_margins *margins);

#endif
