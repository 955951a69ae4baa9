/* The metrics as users name them. Their terms are in gb_metric.h. */
#ifndef GB_METRIC_METRICS_H
#define GB_METRIC_METRICS_H

#include "params/text.h"
#include "problem/targets.h"

typedef enum gb_metric_method {
    GB_BY_MEAN,
    GB_BY_ROOT_MEAN,
    GB_BY_ROC_CURVE, /* The curves are drawn on the host, and have no gb_metric. */
    GB_BY_PRECISION_CURVE,
} gb_metric_method;

typedef struct gb_metric_info {
    const char *name, *aliases;
    gb_metric metric;
    gb_label_range range;
    gb_metric_method method;
    bool maximise;
} gb_metric_info;

typedef struct gb_metric_choice {
    const gb_metric_info *info;
    char name[GB_LONGEST_ITEM];
    double argument;        /* What follows an @, or NaN. */
    bool irrelevance_fails; /* The name ends in a dash. */
} gb_metric_choice;

typedef struct gb_metrics {
    bool automatic;
    uint32_t count;
    gb_metric_choice items[GB_MOST_METRICS];
} gb_metrics;

/* Whether `text` is a value of eval_metric. */
bool gb_metrics_parse(gb_metrics *metrics, const char *text);

/* Takes eval_metric or the objective's own. Refuses a metric that the problem has no use for, and a
 * parameter that neither has. */
GB_MUST_USE gb_status gb_metrics_choose(gb_metrics *metrics, const gb_problem *problem,
                                        const gb_params *params, gb_error *error);

/* The objective's own alone, whatever eval_metric says. */
void gb_metrics_usual(gb_metrics *metrics, const gb_problem *problem);

/* Readies a table for being measured, or refuses its labels. */
GB_MUST_USE gb_status gb_metrics_admit(const gb_metrics *metrics, gb_targets *targets,
                                       gb_error *error);

/* Whether one of them has no terms that workers could add up, so that it needs a gb_whole. */
bool gb_metrics_need_whole(const gb_metrics *metrics);

/* What they ask of a backend, as gb_plugin.metrics. */
uint64_t gb_metrics_mask(const gb_metrics *metrics);

static inline bool gb_metric_is_curve(const gb_metric_info *info) {
    return info->method == GB_BY_ROC_CURVE || info->method == GB_BY_PRECISION_CURVE;
}

#endif
