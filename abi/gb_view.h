/* A job of the objective group as kernels take it: by value, with addresses in place of buffers. */
#ifndef GB_VIEW_H
#define GB_VIEW_H

#include "gb_link.h"

/* The fields are those of gb_examples and of the two jobs. */
typedef struct gb_view {
    uint32_t rows, outputs, targets, groups, largest_group, first_row;
    const double *labels, *upper_bounds, *weights, *levels, *intercepts, *offsets;
    const float *sums;
    const uint32_t *order, *starts, *group_of;
    double *scratch;
    gb_loss loss;

    uint64_t key;
    const double *scales;

    gb_link link;
    uint32_t output;

    uint32_t *row_places; /* [row]: see gb_pairs.h. */
    uint32_t first_group; /* Zero, but in a gb_ranking_part. */
} gb_view;

/* Divides the scratch buffer, which may be NULL, between `row_places` and `scratch`. */
static inline void gb_view_take_scratch(gb_view *view, double *memory) {
    view->row_places = (uint32_t *)memory;
    view->scratch = memory ? memory + GB_DIVIDE_UP(view->rows, 2) : NULL;
}

/* Where a backend's kernels find a buffer's memory; NULL for no buffer. */
typedef void *gb_address_of(const gb_buffer *buffer);

static inline gb_view gb_view_make(const gb_examples *examples, const gb_loss *loss,
                                   gb_address_of *address) {
    gb_view view;
    memset(&view, 0, sizeof view);
    view.rows = examples->rows;
    view.outputs = examples->outputs;
    view.targets = examples->targets;
    view.groups = examples->groups;
    view.largest_group = examples->largest_group;
    view.first_row = GB_HAS_FIELD(examples, first_row) ? examples->first_row : 0;
    view.labels = (const double *)address(examples->labels);
    view.upper_bounds = (const double *)address(examples->upper_bounds);
    view.weights = (const double *)address(examples->weights);
    view.levels = (const double *)address(examples->levels);
    view.intercepts = (const double *)address(examples->intercepts);
    view.offsets = (const double *)address(examples->offsets);
    view.sums = (const float *)address(examples->sums);
    view.order = (const uint32_t *)address(examples->order);
    view.starts = (const uint32_t *)address(examples->starts);
    view.group_of = (const uint32_t *)address(examples->group_of);
    gb_view_take_scratch(&view, (double *)address(examples->scratch));
    if (!view.upper_bounds) view.upper_bounds = view.labels;
    view.loss.size = sizeof view.loss;
    gb_sized_copy(&view.loss, loss);
    return view;
}

static inline gb_view gb_view_of_gradients(const gb_gradient_job *job, gb_address_of *address) {
    gb_view view = gb_view_make(job->examples, job->loss, address);
    view.key = job->key;
    view.scales = (const double *)address(job->scales);
    return view;
}

static inline gb_view gb_view_of_metric(const gb_metric_job *job, gb_address_of *address) {
    gb_view view = gb_view_make(job->examples, job->loss, address);
    view.link = job->link;
    view.output = job->output;
    return view;
}

/* The offset comes last, as it does in prediction. */
GB_INLINE double gb_view_margin(const gb_view *view, size_t row, uint32_t output) {
    const size_t cell = (size_t)output * view->rows + row;
    const double margin = gb_margin(view->intercepts[output], view->sums[cell]);
    return view->offsets ? margin + view->offsets[cell] : margin;
}

GB_INLINE const double *gb_view_labels(const gb_view *view, uint32_t output) {
    return view->labels + (view->targets > 1 ? (size_t)output * view->rows : 0);
}

GB_INLINE double gb_view_weight(const gb_view *view, size_t row) {
    return view->weights ? view->weights[row] : 1;
}

/* The rest of the scratch buffer, as columns of a double for each row. */
GB_INLINE double *gb_view_column(const gb_view *view, uint32_t column) {
    return view->scratch + (size_t)column * view->rows;
}

/* What gb_link_softmax finds out about a row, for code that has no room to hold its margins. */
typedef struct gb_softmax {
    double largest, total;
} gb_softmax;

GB_INLINE gb_softmax gb_view_softmax(const gb_view *view, size_t row) {
    gb_softmax softmax = {gb_view_margin(view, row, 0), 0};
    for (uint32_t output = 1; output < view->outputs; output++)
        softmax.largest = GB_MAX(gb_view_margin(view, row, output), softmax.largest);
    for (uint32_t output = 0; output < view->outputs; output++)
        softmax.total += gb_softmax_term(gb_view_margin(view, row, output), softmax.largest);
    return softmax;
}

GB_INLINE double gb_softmax_chance(gb_softmax softmax, double margin) {
    return gb_softmax_term(margin, softmax.largest) / softmax.total;
}

#endif
