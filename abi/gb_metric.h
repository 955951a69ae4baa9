/* What each row adds to a metric. The core divides the total by the weight, and takes any root. */
#ifndef GB_METRIC_H
#define GB_METRIC_H

#include "gb_aft.h"
#include "gb_exact_sum.h"
#include "gb_passes.h"

/* What this header implements, as gb_plugin declares it. */
#define GB_ALL_METRICS (((uint64_t)2 << GB_METRIC_PRECISION) - 1)

/* ---- Metrics of one prediction and one label, without branches ------------------------------- */

/* Chances and means below this count as this, so that a logarithm is finite. */
#define GB_LEAST_PREDICTION 1e-16

GB_INLINE double gb_surprise(double chance) {
    return -gb_log(GB_MAX(chance, GB_LEAST_PREDICTION));
}

GB_INLINE double gb_square(double value) {
    return value * value;
}

/* Minus the log-likelihood, less the part that depends on the label alone. At a power of one, that
 * part includes the pole. */
GB_INLINE double gb_tweedie_loss(double mean, double label, double power) {
    const double logarithm = gb_log(mean);
    const double falling = power == 1 ? logarithm : gb_exp((1 - power) * logarithm) / (1 - power);
    return gb_exp((2 - power) * logarithm) / (2 - power) - label * falling;
}

GB_INLINE bool gb_metric_is_pointwise(gb_metric metric) {
    return metric <= GB_METRIC_TWEEDIE;
}

GB_INLINE double gb_metric_pointwise(gb_metric metric, const gb_loss *loss, double level,
                                     double prediction, double label) {
    const double residual = prediction - label, mean = GB_MAX(prediction, GB_LEAST_PREDICTION);
    switch (metric) {
    case GB_METRIC_SQUARED_LOG_ERROR:
        return gb_square(gb_log_above_pole(prediction) - gb_log_above_pole(label));
    case GB_METRIC_ABSOLUTE_ERROR: return fabs(residual);
    case GB_METRIC_RELATIVE_ERROR: return fabs(residual) / GB_MAX(fabs(label), DBL_EPSILON);
    case GB_METRIC_ROOT_ERROR: return gb_sqrt(fabs(residual));
    case GB_METRIC_PSEUDO_HUBER:
        return gb_square(residual) / (1 + gb_sqrt(1 + gb_square(residual / loss->huber_slope)));
    case GB_METRIC_QUANTILE: return residual * (residual < 0 ? -level : 1 - level);
    case GB_METRIC_EXPECTILE: return residual * gb_derive_expectile(residual, level).gradient;
    case GB_METRIC_LOG_LOSS:
        return label * gb_surprise(prediction) + (1 - label) * gb_surprise(1 - prediction);
    case GB_METRIC_MISTAKES: return prediction > loss->threshold ? 1 - label : label;
    case GB_METRIC_POISSON: return mean - label * gb_log(mean) + gb_log_gamma(label + 1);
    case GB_METRIC_GAMMA: return label / mean + gb_log(mean);
    case GB_METRIC_GAMMA_DEVIANCE:
        return 2 * (label / mean - gb_log(GB_MAX(label / mean, DBL_MIN)) - 1);
    case GB_METRIC_TWEEDIE: return gb_tweedie_loss(mean, label, loss->tweedie_variance_power);
    default: return gb_square(residual);
    }
}

/* ---- A row's term --------------------------------------------------------------------------- */

typedef struct gb_outputs {
    uint32_t first, end;
} gb_outputs;

/* The outputs that a pointwise metric adds up, from zero and in order. */
GB_INLINE gb_outputs gb_metric_outputs(const gb_view *view, gb_metric metric) {
    const bool single = metric == GB_METRIC_ROOT_ERROR;
    const gb_outputs outputs = {single ? view->output : 0,
                                single ? view->output + 1 : view->outputs};
    return outputs;
}

/* The output that GB_LINK_SORTED moves this one's margin to. */
GB_INLINE uint32_t gb_sorted_output(const gb_view *view, size_t row, uint32_t output) {
    const double margin = gb_view_margin(view, row, output);
    uint32_t lower = 0;
    for (uint32_t other = 0; other < view->outputs; other++) {
        const double theirs = gb_view_margin(view, row, other);
        lower += theirs < margin || (theirs == margin && other < output);
    }
    return lower;
}

/* Under any link but softmax. */
GB_INLINE double gb_metric_of_outputs(const gb_view *view, gb_metric metric, size_t row) {
    const gb_outputs outputs = gb_metric_outputs(view, metric);
    double total = 0, prediction = 0;
    for (uint32_t output = outputs.first; output < outputs.end; output++) {
        const double margin = gb_view_margin(view, row, output);
        const bool gap = view->link == GB_LINK_GAPS && output > 0;
        prediction = gap ? prediction + gb_link_gap(margin) : gb_link_single(view->link, margin);
        const uint32_t place =
            view->link == GB_LINK_SORTED ? gb_sorted_output(view, row, output) : output;
        total += gb_metric_pointwise(metric, &view->loss, view->levels ? view->levels[place] : 0,
                                     prediction, gb_view_labels(view, place)[row]);
    }
    return total;
}

/* The first of the outputs with the largest margin. */
GB_INLINE uint32_t gb_likeliest_class(const gb_view *view, size_t row) {
    uint32_t best = 0;
    for (uint32_t output = 1; output < view->outputs; output++)
        if (gb_view_margin(view, row, output) > gb_view_margin(view, row, best)) best = output;
    return best;
}

/* The first row of each group in gb_examples.order stands for it. */
GB_INLINE double gb_metric_of_group(const gb_view *view, gb_metric metric, size_t row) {
    const gb_places group = gb_places_of(view, view->group_of[row]);
    return view->order[group.first] == row ? gb_rank_quality(view, metric, group) : 0;
}

GB_INLINE double gb_metric_of_row(const gb_view *view, gb_metric metric, size_t row) {
    if (gb_metric_is_pointwise(metric)) return gb_metric_of_outputs(view, metric, row);
    const double margin = gb_view_margin(view, row, 0), label = view->labels[row];
    switch (metric) {
    case GB_METRIC_CLASS_LOG_LOSS:
        return gb_surprise(gb_softmax_chance(gb_view_softmax(view, row),
                                             gb_view_margin(view, row, (uint32_t)label)));
    case GB_METRIC_CLASS_MISTAKES: return gb_likeliest_class(view, row) == label ? 0 : 1;
    case GB_METRIC_AFT: return gb_aft(&view->loss, margin, label, view->upper_bounds[row]).loss;
    case GB_METRIC_WITHIN_BOUNDS:
        return gb_exp(margin) >= label && gb_exp(margin) <= view->upper_bounds[row] ? 1 : 0;
    case GB_METRIC_COX: return gb_cox_loss(view, row);
    default: return gb_metric_of_group(view, metric, row);
    }
}

GB_INLINE double gb_metric_weigh(double value, double weight) {
    return gb_exact_bound(gb_exact_bound(value) * weight);
}

/* After the passes of gb_passes.h. */
GB_INLINE double gb_metric_term(const gb_view *view, gb_metric metric, size_t row) {
    const double weight = gb_view_weight(view, row);
    return weight > 0 ? gb_metric_weigh(gb_metric_of_row(view, metric, row), weight) : 0;
}

#endif
