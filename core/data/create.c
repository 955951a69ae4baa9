/* gb_dataset_create. One reading of the rows counts them and draws the sample that gives the cuts;
 * the next bins them. A row is drawn by its number in the whole table, so workers count first, and
 * draw in a reading of its own. */
#include "backend/last_used.h"
#include "base/digest.h"
#include "base/memory.h"
#include "data/categories.h"
#include "data/dataset.h"
#include "data/reader.h"
#include "gb_float_mode.h"
#include "gb_math.h"
#include "model/model.h"
#include "problem/objectives.h"

typedef struct builder {
    gb_dataset *dataset;
    gb_dataset_source source;
    const gb_model *earlier; /* The source's, or its reference's. */
    gb_workers team;
    int32_t threads;
    gb_reader reader;
    gb_shape shape; /* Of all the workers' rows. */
    gb_sample sample;
    gb_renumberer renumberer;
    bool gave_way; /* The backend that was binning the rows. */
} builder;

/* ---- What is known beforehand --------------------------------------------------------------- */

static gb_status take_params(builder *self, const gb_params *given, gb_error *error) {
    gb_params *const params = &self->dataset->params;
    if (self->source.reference) {
        *params = self->source.reference->params;
        gb_params settled;
        return gb_dataset_settle(self->source.reference, given, &settled, error);
    }
    GB_TRY(gb_params_accept(params, given, error));
    if (!self->earlier) return GB_OK;
    const double missing = self->earlier->forest.missing;
    if (gb_params_given(params, &params->missing) &&
        gb_double_bits(params->missing) != gb_double_bits(missing))
        return GB_FAIL(error, GB_ERROR_ARGUMENT, "missing is %g, but the earlier model has %g",
                       params->missing, missing);
    params->missing = missing;
    return GB_OK;
}

static gb_status require_same_start(const builder *self, gb_error *error) {
    if (self->team.count == 1) return GB_OK;
    const gb_params *const params = &self->dataset->params;
    const gb_model *const earlier = self->earlier;
    const uint64_t binning[] = {(uint64_t)params->max_bin, gb_double_bits(params->missing),
                                self->source.reference != NULL};
    GB_TRY(gb_team_require_same(&self->team, gb_digest(0, binning, sizeof binning),
                                "max_bin, missing or reference", error));
    return gb_team_require_same(&self->team,
                                earlier ? gb_digest(0, earlier->image, earlier->image_bytes) : 0,
                                "earlier models", error);
}

/* The team comes first, so that every other failure reaches it. */
static gb_status take_source(builder *self, const gb_dataset_source *given, const gb_params *params,
                             gb_error *error) {
    gb_rows whole;
    const gb_status accepted = gb_source_accept(&self->source, &whole, given, error);
    const gb_dataset *const reference = self->source.reference;
    GB_TRY(gb_team_accept(&self->team, reference ? &reference->labels.team : self->source.workers,
                          error));
    if (accepted != GB_OK) return accepted;
    if (reference && self->source.earlier)
        return GB_FAIL(error, GB_ERROR_ARGUMENT,
                       "a validation set takes its earlier model from its reference dataset");
    self->earlier = reference ? reference->earlier.model : self->source.earlier;

    self->dataset = gb_allocate(1, sizeof *self->dataset);
    if (!self->dataset) return GB_OUT_OF_MEMORY(error);
    GB_TRY(take_params(self, params, error));
    int64_t *const threads = &self->dataset->params.threads;
    if (*threads <= 0 && self->team.threads > 0)
        *threads = GB_MIN(self->team.threads, gb_threads_resolve(0));
    self->threads = gb_threads_resolve((int32_t)*threads);
    GB_TRY(
        gb_reader_open(&self->reader, self->source.batches, &whole, &self->dataset->params, error));
    return require_same_start(self, error);
}

/* ---- Surveying ------------------------------------------------------------------------------ */

/* The names of the dataset or model that the source goes on from are the default, and the rule. */
static gb_status copy_names(builder *self, const gb_names *names, gb_error *error) {
    gb_name_store *const own = &self->dataset->names;
    const gb_dataset *const reference = self->source.reference;
    const uint32_t features = self->shape.columns;
    if (!reference && !self->earlier) return gb_names_copy(own, names, features, error);

    const gb_name_store *const known = reference ? &reference->names : &self->earlier->names;
    const char *const owner = reference ? "the reference dataset" : "the earlier model";
    const uint32_t expected =
        reference ? reference->survey.cuts.features : self->earlier->forest.features;
    if (features != expected)
        return GB_FAIL(error, GB_ERROR_ARGUMENT, "the table has %u columns, but %s has %u",
                       features, owner, expected);
    GB_TRY(gb_names_copy(own, names ? names : &known->names, features, error));
    const char *const differing = gb_names_difference(own, known, features);
    if (!differing) return GB_OK;
    return GB_FAIL(error, GB_ERROR_ARGUMENT, "the table's %s are not those of %s", differing,
                   owner);
}

static gb_status take_names(builder *self, gb_error *error) {
    const gb_batches *const batches = &self->reader.batches;
    const uint32_t features = self->shape.columns;
    gb_late_names late = {sizeof late, self->source.names};
    if (batches->name) GB_TRY(batches->name(batches->context, &late, error));
    GB_TRY(copy_names(self, late.names, error));
    GB_TRY(gb_renumberer_make(&self->renumberer, &late, features, self->dataset->params.missing,
                              error));
    return gb_team_require_same(&self->team, gb_names_digest(&self->dataset->names, features),
                                "names of features, categories or classes", error);
}

/* Batches that are read on a device after the naming have the table's own numbers of categories. */
static void trust_device_numbers(builder *self) {
    if (self->reader.residence.backend && !self->reader.keeps) self->renumberer.feature_count = 0;
}

static gb_status take_shape(builder *self, gb_error *error) {
    gb_reader *const reader = &self->reader;
    const bool draws = !self->source.reference && self->team.count == 1;
    self->sample.wanted = gb_sample_size((uint32_t)self->dataset->params.max_bin);
    self->sample.threads = self->threads;
    self->sample.is_in_place = draws && reader->has_shape;
    if (!reader->has_shape)
        GB_TRY(gb_reader_read(reader, draws ? gb_sample_draw : NULL, &self->sample, error));
    return gb_labels_begin(&self->dataset->labels, &self->shape, &reader->shape, &self->team,
                           self->threads, error);
}

/* Whether what has failed on `backend` is to be done again on the CPU. */
static bool gives_way(const builder *self, const gb_backend *backend, gb_status status,
                      const gb_error *cause) {
    return !self->reader.residence.backend &&
           gb_backend_gives_way(backend, gb_params_backend(&self->dataset->params), GB_JOB_TRAIN,
                                status, cause);
}

/* A device that is to train on a wide table finds its cuts sooner than the host does, though it is
 * sent every row for them. */
static gb_status enlist_device(const builder *self, gb_residence *helper, gb_error *error) {
    enum { FEWEST_COLUMNS = 128, MOST_ROWS_A_DRAWN_ONE = 8 };
    const gb_matrix *const matrix = &self->reader.whole.matrix;
    if (matrix->row_starts || matrix->read || matrix->columns < FEWEST_COLUMNS ||
        matrix->rows / MOST_ROWS_A_DRAWN_ONE > self->sample.rows)
        return GB_OK;
    const gb_params *const params = &self->dataset->params;
    const gb_need need =
        gb_training_need((double)matrix->rows, (double)matrix->columns, 0, params, 1);
    GB_TRY(gb_backend_select(gb_params_backend(params), &need, &helper->backend, error));
    if (!(helper->backend->table->options & GB_OPTION_RESIDENT)) return GB_OK;
    return gb_backend_open(helper->backend, &helper->device, error);
}

/* On the host, unless `residence` is open. */
static gb_status cut_at(const builder *self, const gb_residence *residence, gb_error *error) {
    gb_dataset *const dataset = self->dataset;
    const gb_levels *const levels = dataset->names.names.levels;
    if (residence && residence->device)
        return gb_survey_on_device(&dataset->survey, &self->sample, residence, levels,
                                   &dataset->params, error);
    return gb_survey_make(&dataset->survey, &self->sample, self->shape.columns, levels,
                          &dataset->params, error);
}

static gb_status cut(const builder *self, gb_error *error) {
    if (!self->sample.is_in_place || self->sample.rows == 0) return cut_at(self, NULL, error);
    if (self->reader.whole.residence) return cut_at(self, self->reader.whole.residence, error);
    gb_residence helper = {0};
    gb_status status = enlist_device(self, &helper, error);
    if (status == GB_OK) status = cut_at(self, &helper, error);
    gb_residence_close(&helper);
    if (!gives_way(self, helper.backend, status, error)) return status;
    gb_survey_clear(&self->dataset->survey);
    return cut_at(self, NULL, error);
}

static gb_status survey(builder *self, gb_error *error) {
    gb_dataset *const dataset = self->dataset;
    gb_sample *const sample = &self->sample;
    if (self->source.reference)
        return gb_survey_copy(&dataset->survey, &self->source.reference->survey, error);

    sample->first_row = dataset->labels.first_row;
    if (sample->is_in_place) GB_TRY(gb_sample_draw(sample, &self->reader.whole, error));
    if (self->team.count > 1) {
        trust_device_numbers(self);
        GB_TRY(gb_reader_read(&self->reader, gb_sample_draw, sample, error));
    }
    GB_TRY(gb_sample_finish(sample, &self->renumberer, &self->team, error));
    GB_TRY(cut(self, error));
    gb_sample_clear(sample);
    return GB_OK;
}

/* ---- Binning -------------------------------------------------------------------------------- */

static gb_status select_backend(const builder *self, const char *request,
                                const gb_backend **backend, gb_error *error) {
    const gb_dataset *const dataset = self->dataset;
    const gb_params *const params = &dataset->params;
    const int64_t classes = GB_MAX(params->num_class, dataset->names.names.class_count);
    gb_need need = gb_dataset_need(dataset, params, classes > 2 ? (uint32_t)classes : 1);
    if (params->objective) need.objectives = (uint64_t)1 << params->objective->loss;
    if (self->reader.residence.backend) gb_need_residence(&need, self->reader.residence.backend);
    GB_TRY(gb_backend_select(request, &need, backend, error));
    gb_last_used_set((*backend)->name);
    return GB_OK;
}

/* The table is binned where training with the dataset's own parameters would run. */
static gb_status choose_backend(const builder *self, const gb_backend **backend, gb_error *error) {
    if (!self->source.reference || self->reader.residence.backend)
        return select_backend(self, gb_params_backend(&self->dataset->params), backend, error);
    *backend = self->source.reference->binned.backend;
    return GB_OK;
}

/* The reading goes on to its end after a backend has given way, since only there is it rewound. */
static gb_status unless_given_way(builder *self, gb_status status, const gb_error *cause) {
    self->gave_way = gives_way(self, self->dataset->binned.backend, status, cause);
    return self->gave_way ? GB_OK : status;
}

static gb_status take_rows(void *context, const gb_rows *given, gb_error *error) {
    builder *const self = context;
    if (self->gave_way) return GB_OK;
    gb_dataset *const dataset = self->dataset;
    gb_rows rows = *given;
    rows.matrix.columns = self->shape.columns; /* Sparse rows may have had fewer. */
    GB_TRY(gb_labels_add(&dataset->labels, &rows, error));
    GB_TRY(gb_categories_check(&rows, dataset->names.names.levels, dataset->params.missing,
                               self->threads, error));
    if (self->earlier) GB_TRY(gb_earlier_add(&dataset->earlier, &rows, self->threads, error));
    const gb_status status = gb_binned_add(&dataset->binned, &rows.matrix, rows.first, error);
    return unless_given_way(self, status, error);
}

static gb_status take_renumbered_rows(void *context, const gb_rows *given, gb_error *error) {
    const builder *const self = context;
    const bool needs_values = self->renumberer.feature_count > 0;
    const gb_rows copied = needs_values ? *given : gb_rows_without_values(given);
    gb_parcel *const parcel = gb_parcel_of_rows(&copied);
    if (!parcel) return GB_OUT_OF_MEMORY(error);
    gb_rows rows = gb_parcel_open(parcel);
    rows.first = given->first;
    rows.residence = given->residence;
    if (!needs_values) rows.matrix = given->matrix;
    gb_status status = gb_renumber(&self->renumberer, parcel, error);
    if (status == GB_OK) status = take_rows(context, &rows, error);
    gb_release(parcel);
    return status;
}

/* This makes no exchange with other workers, so one may do it again alone. Rows that were kept are
 * let go as soon as that cannot happen. */
static gb_status bin_on(builder *self, const gb_backend *backend, gb_error *error) {
    gb_dataset *const dataset = self->dataset;
    const gb_status begun = gb_binned_begin(&dataset->binned, backend, &dataset->survey,
                                            dataset->labels.rows, self->threads, error);
    GB_TRY(unless_given_way(self, begun, error));
    if (self->gave_way) return GB_OK;
    const bool as_they_are = gb_renumberer_is_idle(&self->renumberer);
    GB_TRY(
        gb_reader_read(&self->reader, as_they_are ? take_rows : take_renumbered_rows, self, error));
    if (self->gave_way) return GB_OK;
    if (backend->table->space == GB_SPACE_HOST) gb_reader_close(&self->reader);
    return unless_given_way(self, gb_binned_finish(&dataset->binned, error), error);
}

static gb_status bin(builder *self, gb_error *error) {
    gb_dataset *const dataset = self->dataset;
    const gb_backend *backend;
    GB_TRY(choose_backend(self, &backend, error));
    if (self->earlier)
        GB_TRY(gb_earlier_begin(&dataset->earlier, self->earlier, dataset->labels.rows, error));
    trust_device_numbers(self);
    GB_TRY(bin_on(self, backend, error));
    if (!self->gave_way) return GB_OK;
    gb_binned_clear(&dataset->binned);
    GB_TRY(select_backend(self, "cpu", &backend, error));
    return bin_on(self, backend, error);
}

static gb_status build(builder *self, const gb_dataset_source *source, const gb_params *params,
                       gb_error *error) {
    GB_TRY(take_source(self, source, params, error));
    GB_TRY(take_shape(self, error));
    GB_TRY(take_names(self, error));
    GB_TRY(survey(self, error));
    GB_TRY(bin(self, error));
    gb_earlier_finish(&self->dataset->earlier);
    GB_TRY(gb_labels_finish(&self->dataset->labels, error));
    self->dataset->params.monotone_constraints = NULL;
    self->dataset->params.interaction_constraints = NULL;
    return GB_OK;
}

gb_status gb_dataset_create(const gb_dataset_source *source, const gb_params *params,
                            gb_dataset **dataset, gb_error *error) {
    builder self = {0};
    const gb_float_mode mode = gb_float_mode_enter();
    gb_status status = build(&self, source, params, error);
    gb_float_mode_leave(mode);
    gb_renumberer_clear(&self.renumberer);
    gb_sample_clear(&self.sample);
    gb_reader_close(&self.reader);
    status = gb_team_agree(&self.team, status, error);
    if (status != GB_OK) gb_dataset_destroy(self.dataset);
    *dataset = status == GB_OK ? self.dataset : NULL;
    return status;
}
