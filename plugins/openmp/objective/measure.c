/* objective.measure */
#include "gb_host_memory.h"
#include "gb_metric.h"
#include "objective/chunk.h"
#include "objective/slots.h"
#include "team.h"

typedef struct measurement {
    gb_view view;
    gb_metric metric;
    uint32_t task_rows;
    gb_exact_sum *totals; /* [worker] */
    double ones[CHUNK_ROWS];
} measurement;

static void chunk_predictions(const gb_view *view, chunk rows, uint32_t output, double *values) {
    chunk_margins(view, rows, output, values);
    if (!gb_link_mixes(view->link)) gb_link_apply(view->link, values, (uint32_t)rows.count);
}

/* `metric` is a constant. */
GB_INLINE void pointwise(gb_metric metric, const gb_view *view, chunk rows,
                         double *restrict values) {
    const gb_loss loss = view->loss;
    const gb_outputs outputs = gb_metric_outputs(view, metric);
    for (uint32_t output = outputs.first; output < outputs.end; output++) {
        const double *const labels = gb_view_labels(view, output) + rows.first;
        const double level = view->levels ? view->levels[output] : 0;
        double predictions[CHUNK_ROWS];
        chunk_predictions(view, rows, output, predictions);
        for (size_t i = 0; i < rows.count; i++)
            values[i] += gb_metric_pointwise(metric, &loss, level, predictions[i], labels[i]);
    }
}

static void class_log_loss(const gb_view *view, chunk rows, double *restrict values) {
    const double *const labels = view->labels + rows.first;
    double largest[CHUNK_ROWS], totals[CHUNK_ROWS] = {0}, terms[CHUNK_ROWS];
    chunk_largest(view, rows, terms, largest);
    for (uint32_t output = 0; output < view->outputs; output++) {
        chunk_softmax_terms(view, rows, output, largest, terms, totals);
        for (size_t i = 0; i < rows.count; i++)
            values[i] += labels[i] == output ? terms[i] : 0;
    }
    for (size_t i = 0; i < rows.count; i++)
        values[i] = gb_surprise(values[i] / totals[i]);
}

/* Adds each row's value to `values`. Returns false if the metric has no vector loop. */
static bool measure_vectors(const gb_view *view, gb_metric metric, chunk rows, double *values) {
    if (gb_metric_is_pointwise(metric) && gb_link_mixes(view->link) && view->outputs > 1)
        return false;
    switch (metric) {
    case GB_METRIC_SQUARED_ERROR: pointwise(GB_METRIC_SQUARED_ERROR, view, rows, values); break;
    case GB_METRIC_SQUARED_LOG_ERROR:
        pointwise(GB_METRIC_SQUARED_LOG_ERROR, view, rows, values);
        break;
    case GB_METRIC_ABSOLUTE_ERROR: pointwise(GB_METRIC_ABSOLUTE_ERROR, view, rows, values); break;
    case GB_METRIC_RELATIVE_ERROR: pointwise(GB_METRIC_RELATIVE_ERROR, view, rows, values); break;
    case GB_METRIC_ROOT_ERROR: pointwise(GB_METRIC_ROOT_ERROR, view, rows, values); break;
    case GB_METRIC_PSEUDO_HUBER: pointwise(GB_METRIC_PSEUDO_HUBER, view, rows, values); break;
    case GB_METRIC_QUANTILE: pointwise(GB_METRIC_QUANTILE, view, rows, values); break;
    case GB_METRIC_EXPECTILE: pointwise(GB_METRIC_EXPECTILE, view, rows, values); break;
    case GB_METRIC_LOG_LOSS: pointwise(GB_METRIC_LOG_LOSS, view, rows, values); break;
    case GB_METRIC_MISTAKES: pointwise(GB_METRIC_MISTAKES, view, rows, values); break;
    case GB_METRIC_POISSON: pointwise(GB_METRIC_POISSON, view, rows, values); break;
    case GB_METRIC_GAMMA: pointwise(GB_METRIC_GAMMA, view, rows, values); break;
    case GB_METRIC_GAMMA_DEVIANCE: pointwise(GB_METRIC_GAMMA_DEVIANCE, view, rows, values); break;
    case GB_METRIC_TWEEDIE: pointwise(GB_METRIC_TWEEDIE, view, rows, values); break;
    case GB_METRIC_CLASS_LOG_LOSS: class_log_loss(view, rows, values); break;
    default: return false;
    }
    return true;
}

static void measure_chunk(const measurement *self, chunk rows, gb_exact_sum *total) {
    const gb_view view = self->view;
    double terms[CHUNK_ROWS] = {0};
    if (measure_vectors(&view, self->metric, rows, terms)) {
        const double *const weights = chunk_weights(&view, rows, self->ones);
        for (size_t i = 0; i < rows.count; i++)
            terms[i] = gb_metric_weigh(terms[i], weights[i]);
    } else {
        for (size_t i = 0; i < rows.count; i++)
            terms[i] = gb_metric_term(&view, self->metric, rows.first + i);
    }
    for (size_t i = 0; i < rows.count; i++)
        gb_exact_add(total, terms[i]);
}

static void measure_task(void *context, int64_t index, int32_t worker) {
    const measurement *const self = context;
    const chunk task = chunk_of((chunk){0, self->view.rows}, self->task_rows, (size_t)index);
    for (size_t piece = 0; piece < GB_DIVIDE_UP(task.count, CHUNK_ROWS); piece++)
        measure_chunk(self, chunk_of(task, CHUNK_ROWS, piece), &self->totals[worker]);
}

gb_status objective_measure(gb_device *device, const gb_metric_job *job, gb_error *error) {
    (void)device;
    const gb_view view = gb_view_of_metric(job, gb_buffer_data);
    measurement self = {
        .view = view,
        .metric = job->metric,
        .task_rows = task_rows_for(&view, job->threads),
        .totals = gb_plugin_host->allocate((size_t)job->threads, sizeof *self.totals),
    };
    if (!self.totals) return GB_OUT_OF_MEMORY(error);
    chunk_fill(self.ones, 1);
    const gb_passes passes = gb_passes_for_metric(&view, job->metric);
    passes_run(&view, &passes, job->threads);
    team_for(job->threads, GB_DIVIDE_UP(view.rows, self.task_rows), measure_task, &self);

    gb_exact_sum *const total = gb_buffer_data(job->total);
    *total = self.totals[0];
    for (int32_t worker = 1; worker < job->threads; worker++)
        gb_exact_merge(total, &self.totals[worker]);
    gb_plugin_host->release(self.totals);
    return GB_OK;
}
