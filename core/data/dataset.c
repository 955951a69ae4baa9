#include "data/dataset.h"

#include "base/digest.h"
#include "base/memory.h"
#include "data/residence.h"
#include "gb_route.h"
#include "train/grow.h"

/* What one core takes, roughly. A level of a tree adds about half of the rows to histograms. */
static const double seconds_per_entry = 0.25e-9, seconds_per_row = 1e-9, seconds_per_cell = 2e-9;

gb_need gb_training_need(double rows, double features, double cells, const gb_params *params,
                         uint32_t outputs) {
    const double fullest = log2(rows + 1), depth = (double)params->max_depth;
    const double levels = depth > 0 ? GB_MIN(depth, fullest) : fullest;
    const double tree = levels * rows * (features * seconds_per_entry + seconds_per_row) +
                        exp2(levels) * GB_MIN(cells, rows * features) * seconds_per_cell;
    const double trees = (double)params->rounds * outputs;
    return (gb_need){
        .job = GB_JOB_TRAIN,
        .cpu_seconds = trees * tree / gb_threads_resolve((int32_t)params->threads),
        .calls = trees,
    };
}

gb_need gb_dataset_need(const gb_dataset *dataset, const gb_params *params, uint32_t outputs) {
    const gb_cuts *const cuts = &dataset->survey.cuts;
    gb_need need = gb_training_need(dataset->labels.rows, cuts->features,
                                    (double)gb_first_cell(cuts, cuts->features), params, outputs);
    need.local_rank = dataset->labels.team.local_rank;
    need.options = gb_growing_options(params, &dataset->names.names);
    need.bin_layouts =
        gb_layouts_needed(&dataset->survey) | (dataset->binned.job.listing ? GB_BINS_LISTED : 0);
    if (dataset->binned.is_resident) gb_need_residence(&need, dataset->binned.backend);
    return need;
}

static gb_status fixed_by_dataset(const char *name, double made, gb_error *error) {
    return GB_FAIL(error, GB_ERROR_ARGUMENT,
                   "the dataset was binned with %s=%g; to change that, make a new dataset", name,
                   made);
}

uint64_t gb_dataset_cuts_digest(const gb_dataset *dataset) {
    const gb_cuts *const cuts = &dataset->survey.cuts;
    uint64_t digest = gb_digest(0, &cuts->missing, sizeof cuts->missing);
    digest = gb_digest(digest, cuts->starts, (cuts->features + 1) * sizeof *cuts->starts);
    return gb_digest(digest, cuts->values, cuts->starts[cuts->features] * sizeof *cuts->values);
}

gb_status gb_dataset_settle(const gb_dataset *dataset, const gb_params *given, gb_params *params,
                            gb_error *error) {
    const gb_params *const made = &dataset->params;
    GB_TRY(gb_params_accept(params, given, error));
    if (gb_params_given(params, &params->max_bin) && params->max_bin != made->max_bin)
        return fixed_by_dataset("max_bin", (double)made->max_bin, error);
    if (gb_params_given(params, &params->missing) &&
        gb_double_bits(params->missing) != gb_double_bits(made->missing))
        return fixed_by_dataset("missing", made->missing, error);
    params->max_bin = made->max_bin;
    params->missing = made->missing;
    if (!gb_params_given(params, &params->threads)) params->threads = made->threads;
    return GB_OK;
}

void gb_dataset_destroy(gb_dataset *dataset) {
    if (!dataset) return;
    gb_binned_clear(&dataset->binned);
    gb_survey_clear(&dataset->survey);
    gb_earlier_clear(&dataset->earlier);
    gb_labels_clear(&dataset->labels);
    gb_names_clear(&dataset->names);
    gb_release(dataset);
}
