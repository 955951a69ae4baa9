#include "data/dataset.h"

#include "base/digest.h"
#include "base/last_used.h"
#include "base/memory.h"
#include "data/categories.h"
#include "data/columns.h"
#include "data/listing.h"
#include "gb_float_mode.h"
#include "gb_route.h"
#include "model/model.h"
#include "problem/objectives.h"
#include "train/grow.h"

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
    return (gb_need){
        .job = GB_JOB_TRAIN,
        .options = gb_growing_options(params, &dataset->names.names),
        .bin_layouts = gb_layouts_needed(&dataset->survey) |
                       (dataset->binned.job.listing ? GB_BINS_LISTED : 0),
        .cpu_seconds = trees * tree / gb_threads_resolve((int32_t)params->threads),
        .calls = trees,
    };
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

/* The names of the dataset or model that `source` goes on from are the default, and the rule. */
static gb_status take_names(gb_dataset *dataset, const gb_dataset_source *source, uint32_t features,
                            gb_error *error) {
    const gb_dataset *const reference = source->reference;
    if (!reference && !source->earlier)
        return gb_names_copy(&dataset->names, source->names, features, error);

    const gb_name_store *const known = reference ? &reference->names : &source->earlier->names;
    const char *const owner = reference ? "the reference dataset" : "the earlier model";
    const uint32_t expected =
        reference ? reference->survey.cuts.features : source->earlier->forest.features;
    if (features != expected)
        return GB_FAIL(error, GB_ERROR_ARGUMENT, "the table has %u columns, but %s has %u",
                       features, owner, expected);
    GB_TRY(gb_names_copy(&dataset->names, source->names ? source->names : &known->names, features,
                         error));
    const char *const differing = gb_names_difference(&dataset->names, known, features);
    if (!differing) return GB_OK;
    return GB_FAIL(error, GB_ERROR_ARGUMENT, "the table's %s are not those of %s", differing,
                   owner);
}

static gb_status take_params(gb_dataset *dataset, const gb_dataset_source *source,
                             const gb_params *given, gb_error *error) {
    gb_params *const params = &dataset->params;
    if (source->reference) {
        *params = source->reference->params;
        gb_params settled;
        return gb_dataset_settle(source->reference, given, &settled, error);
    }
    GB_TRY(gb_params_accept(params, given, error));
    if (!source->earlier) return GB_OK;
    const double missing = source->earlier->forest.missing;
    if (gb_params_given(params, &params->missing) &&
        gb_double_bits(params->missing) != gb_double_bits(missing))
        return GB_FAIL(error, GB_ERROR_ARGUMENT, "missing is %g, but the earlier model has %g",
                       params->missing, missing);
    params->missing = missing;
    return GB_OK;
}

static gb_status take_values(gb_dataset *dataset, const gb_dataset_source *source,
                             const gb_matrix *matrix, gb_error *error) {
    const gb_dataset *const reference = source->reference;
    const gb_params *const params = &dataset->params;
    const gb_levels *const levels = dataset->names.names.levels;
    const int32_t threads = gb_threads_resolve((int32_t)params->threads);
    GB_TRY(gb_categories_check(matrix, levels, params->missing, threads, error));
    const gb_model *const earlier = reference ? reference->earlier.model : source->earlier;
    if (earlier) GB_TRY(gb_earlier_make(&dataset->earlier, earlier, matrix, params, error));
    if (reference) {
        GB_TRY(gb_survey_copy(&dataset->survey, &reference->survey, error));
        return gb_binned_make(&dataset->binned, reference->binned.backend, &dataset->survey, matrix,
                              threads, error);
    }
    GB_TRY(
        gb_survey_make(&dataset->survey, matrix, dataset->labels.weights, levels, params, error));
    return bin(dataset, matrix, error);
}

static gb_status fill(gb_dataset *dataset, const gb_dataset_source *given, const gb_params *params,
                      gb_error *error) {
    gb_dataset_source source;
    gb_matrix matrix;
    GB_TRY(gb_source_accept(&source, &matrix, given, error));
    if (source.reference && source.earlier)
        return GB_FAIL(error, GB_ERROR_ARGUMENT,
                       "a validation set takes its earlier model from its reference dataset");

    GB_TRY(take_params(dataset, &source, params, error));
    GB_TRY(take_names(dataset, &source, (uint32_t)matrix.columns, error));
    GB_TRY(gb_labels_copy(&dataset->labels, &source, (uint32_t)matrix.rows, error));
    if (!matrix.read) return take_values(dataset, &source, &matrix, error);

    const gb_matrix joined = gb_columns_make_batch(&matrix, matrix.rows);
    if (!joined.values) return GB_OUT_OF_MEMORY(error);
    gb_columns_read(&matrix, 0, &joined, gb_threads_resolve((int32_t)dataset->params.threads));
    const gb_status status = take_values(dataset, &source, &joined, error);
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
    gb_earlier_clear(&dataset->earlier);
    gb_labels_clear(&dataset->labels);
    gb_names_clear(&dataset->names);
    gb_release(dataset);
}
