#include "data/dataset.h"

#include "base/last_used.h"
#include "base/limits.h"
#include "base/memory.h"
#include "base/sized.h"
#include "data/categories.h"
#include "data/columns.h"
#include "data/listing.h"
#include "data/matrix.h"
#include "gb_float_mode.h"
#include "gb_route.h"
#include "train/grow.h"
#include "train/objectives.h"

#include <inttypes.h>

/* What one core takes, roughly. A level of a tree adds about half of the rows to histograms. */
static const double seconds_per_entry = 0.25e-9, seconds_per_row = 1e-9, seconds_per_cell = 2e-9;

gb_need gb_dataset_need(const gb_dataset *dataset, const gb_params *params, uint32_t outputs) {
    const double rows = dataset->labels.rows, features = dataset->survey.cuts.features;
    const double cells =
        (double)gb_first_cell(&dataset->survey.cuts, dataset->survey.cuts.features);
    const double fullest = log2(rows + 1), depth = (double)params->max_depth;
    const double levels = depth > 0 ? GB_MIN(depth, fullest) : fullest;
    const double tree = levels * rows * (features * seconds_per_entry + seconds_per_row) +
                        exp2(levels) * GB_MIN(cells, rows * features) * seconds_per_cell;
    const double trees = (double)params->rounds * outputs;
    const bool listed = dataset->binned.job.listing || gb_listing_is_needed(&dataset->survey.cuts);
    return (gb_need){
        .job = GB_JOB_TRAIN,
        .options = gb_growing_options(params, &dataset->names.names),
        .bin_layouts = GB_BINS_DENSE_8 | (listed ? GB_BINS_LISTED : 0),
        .cpu_seconds = trees * tree / gb_threads_resolve((int32_t)params->threads),
        .calls = trees,
    };
}

/* Bins the table where training with the dataset's own parameters would run. */
static gb_status bin(gb_dataset *dataset, const gb_matrix *matrix, gb_error *error) {
    const gb_params *const params = &dataset->params;
    const int64_t classes = GB_MAX(params->num_class, dataset->names.names.class_count);
    gb_need need = gb_dataset_need(dataset, params, classes > 2 ? (uint32_t)classes : 1);
    if (params->objective) need.objectives = (uint64_t)1 << params->objective->loss;

    const gb_backend *backend;
    GB_TRY(gb_backend_select(gb_params_backend(params), &need, &backend, error));
    gb_last_used_set(backend->name);
    return gb_binned_make(&dataset->binned, backend, &dataset->survey, matrix,
                          gb_threads_resolve((int32_t)params->threads), error);
}

static gb_status take_values(gb_dataset *dataset, const gb_matrix *matrix, gb_error *error) {
    const gb_levels *const levels = dataset->names.names.levels;
    GB_TRY(gb_categories_check(matrix, levels, dataset->params.missing,
                               gb_threads_resolve((int32_t)dataset->params.threads), error));
    GB_TRY(gb_survey_make(&dataset->survey, matrix, dataset->labels.weights, levels,
                          &dataset->params, error));
    return bin(dataset, matrix, error);
}

static gb_status fill(gb_dataset *dataset, const gb_dataset_source *given, const gb_params *params,
                      gb_error *error) {
    gb_dataset_source source = {.size = sizeof source};
    gb_matrix matrix;
    GB_TRY(gb_sized_accept(&source, given, "gb_dataset_source", error));
    GB_TRY(gb_columns_accept(&matrix, source.matrix, error));
    if (matrix.rows < 1 || matrix.rows > GB_MOST_ROWS)
        return GB_FAIL(error, GB_ERROR_ARGUMENT,
                       "the table has %" PRId64 " rows; training needs from 1 to %d", matrix.rows,
                       GB_MOST_ROWS);
    if (matrix.space != GB_SPACE_HOST)
        return GB_FAIL(error, GB_ERROR_UNSUPPORTED, "a table to train on must be in host memory");

    GB_TRY(gb_params_accept(&dataset->params, params, error));
    GB_TRY(gb_names_copy(&dataset->names, source.names, (uint32_t)matrix.columns, error));
    GB_TRY(gb_labels_copy(&dataset->labels, &source, (uint32_t)matrix.rows, error));
    if (!matrix.read) return take_values(dataset, &matrix, error);

    const gb_matrix joined = gb_columns_make_batch(&matrix, matrix.rows);
    if (!joined.values) return GB_OUT_OF_MEMORY(error);
    gb_columns_read(&matrix, 0, &joined, gb_threads_resolve((int32_t)dataset->params.threads));
    const gb_status status = take_values(dataset, &joined, error);
    gb_release((void *)joined.values);
    return status;
}

gb_status gb_dataset_create(const gb_dataset_source *source, const gb_params *params,
                            gb_dataset **dataset, gb_error *error) {
    *dataset = gb_allocate(1, sizeof **dataset);
    if (!*dataset) return GB_OUT_OF_MEMORY(error);
    const gb_float_mode mode = gb_float_mode_enter();
    const gb_status status = fill(*dataset, source, params, error);
    gb_float_mode_leave(mode);
    (*dataset)->params.monotone_constraints = (*dataset)->params.interaction_constraints = NULL;
    if (status != GB_OK) {
        gb_dataset_destroy(*dataset);
        *dataset = NULL;
    }
    return status;
}

void gb_dataset_destroy(gb_dataset *dataset) {
    if (!dataset) return;
    gb_binned_clear(&dataset->binned);
    gb_survey_clear(&dataset->survey);
    gb_labels_clear(&dataset->labels);
    gb_names_clear(&dataset->names);
    gb_release(dataset);
}
