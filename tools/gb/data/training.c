#include "data/training.h"

#include "base/error.h"
#include "data/examples.h"
#include "gb_support.h"
#include "output/console.h"
#include "output/output.h"
#include "workers/team.h"

#include <inttypes.h>

/* A table whose values take no more than this is parsed only once. */
enum { KEPT_BYTES = 256 << 20 };

typedef struct loader {
    training_sets *sets;
    const settings *given;
    const gb_model *earlier;
    schema known;
    description described;

    /* Of the table that is being read. */
    examples rows;
    file_range own;
    bool was_read;   /* To its end. Every worker gets there once, but only some again. */
    bool has_failed; /* So that the message names its file already. */
} loader;

/* ---- A table as batches --------------------------------------------------------------------- */

static gb_status next_batch(void *context, gb_batch *batch, gb_error *error) {
    loader *const self = context;
    gb_status status = examples_next(&self->rows, error);
    *batch = self->rows.batch;
    if (status == GB_OK && !batch->matrix && !self->was_read) {
        self->was_read = true;
        status = examples_require_rows(&self->rows, &self->given->team, error);
    }
    self->has_failed = status != GB_OK;
    return status;
}

static gb_status rewind_batches(void *context, gb_error *error) {
    (void)error;
    loader *const self = context;
    table_choose_files(&self->rows.table.input, self->own);
    return GB_OK;
}

static bool can_rewind(const loader *self) {
    for (size_t file = self->own.first; file < self->own.end; file++)
        if (!file_is_regular(self->rows.table.input.files.paths[file])) return false;
    return true;
}

/* Workers whose folders differ would each leave out rows that no other reads. */
static gb_status share_files(loader *self, file_list files, gb_error *error) {
    const gb_workers *const team = &self->given->team;
    GB_TRY(files_share(files, team->rank, team->count, &self->own, error));
    const uint64_t own = self->own.end - self->own.first;
    uint64_t before, total;
    GB_TRY(gb_team_count(team, own, &before, &total, error));
    if (before == self->own.first && total == files.count) return GB_OK;
    return GB_FAIL(error, GB_ERROR_IO, "the workers do not all see the same files");
}

/* `rows` has just been opened. */
static gb_status make_dataset(loader *self, const settings *given, gb_dataset_source source,
                              gb_status (*name)(void *, gb_late_names *, gb_error *),
                              gb_dataset **dataset, gb_error *error) {
    table_choose_files(&self->rows.table.input, self->own);
    const gb_batches batches = {
        sizeof batches, next_batch, can_rewind(self) ? rewind_batches : NULL,
        name,           self,       KEPT_BYTES};
    source.size = sizeof source;
    source.batches = &batches;
    source.workers = &given->team;
    return gb_dataset_create(&source, given->parameters, dataset, error);
}

/* ---- The training set ----------------------------------------------------------------------- */

static gb_status name_training(void *context, gb_late_names *late, gb_error *error) {
    loader *const self = context;
    GB_TRY(examples_conclude(&self->rows, &self->given->team, error));
    examples_report(&self->rows);
    if (self->given->earlier) return GB_OK;
    GB_TRY(schema_describe(&self->known, &self->described, error));
    late->names = &self->described.names;
    late->categories = self->rows.table.renumberings;
    late->classes = self->rows.found.classes.renumbering;
    return GB_OK;
}

/* A model that is continued has fixed the features and their categories. */
static gb_status load_training(loader *self, gb_error *error) {
    const settings *const given = self->given;
    GB_TRY(share_files(self, given->tables.list, error));
    if (given->earlier) GB_TRY(schema_load(&self->known, gb_model_describe(self->earlier), error));
    GB_TRY((given->earlier ? feed_open : feed_open_first)(&self->rows.table, &self->known,
                                                          given->tables.list, given, error));
    GB_TRY(examples_begin(&self->rows, given, error));
    return make_dataset(self, given, (gb_dataset_source){.earlier = self->earlier}, name_training,
                        &self->sets->training, error);
}

/* ---- The validation set --------------------------------------------------------------------- */

static gb_status name_validation(void *context, gb_late_names *late, gb_error *error) {
    (void)late;
    loader *const self = context;
    const table_reader *const input = &self->rows.table.input;
    GB_TRY(examples_conclude(&self->rows, &self->given->team, error));
    const bool lost_weights =
        self->known.names[ROLE_WEIGHT].count > 0 && !examples_have(&self->rows, ROLE_WEIGHT);
    console_note("valid", "%" PRIu64 " row%s from %s%s", input->rows, plural(input->rows),
                 table_name_of(input).text, lost_weights ? ", which has no weights" : "");
    feed_report_strangers(&self->rows.table);
    return GB_OK;
}

/* Where the schema has found a column, a position that was meant for the first table is void. */
static gb_status load_validation(loader *self, gb_error *error) {
    settings given = *self->given;
    if (self->known.names[ROLE_LABEL].count > 0) {
        given.label = given.weight = given.group = given.offset = NULL;
        given.ignore = (dictionary){0};
    }
    GB_TRY(share_files(self, given.valid_tables.list, error));
    GB_TRY(feed_open(&self->rows.table, &self->known, given.valid_tables.list, &given, error));
    GB_TRY(examples_begin(&self->rows, &given, error));
    const gb_status status =
        make_dataset(self, &given, (gb_dataset_source){.reference = self->sets->training},
                     name_validation, &self->sets->validation, error);
    if (self->has_failed || given.team.count > 1) return status;
    return gb_error_context(status, error, "%s", table_name_of(&self->rows.table.input).text);
}

static gb_status load_table(loader *self, gb_status (*load)(loader *, gb_error *),
                            gb_error *error) {
    const gb_status status = load(self, error);
    examples_destroy(&self->rows);
    self->rows = (examples){0};
    self->was_read = false;
    return status;
}

static bool are_same_files(file_list a, file_list b) {
    for (size_t i = 0; a.count == b.count && i < a.count; i++)
        if (file_is_standard(a.paths[i]) || !output_is_same(a.paths[i], b.paths[i])) return false;
    return a.count == b.count;
}

/* Training must know its own rows when it measures them, or it would choose the rounds by them. */
static gb_status find_validation(loader *self, gb_error *error) {
    if (!are_same_files(self->given->valid_tables.list, self->given->tables.list))
        return load_table(self, load_validation, error);
    self->sets->validation = self->sets->training;
    console_note("valid", "the training rows");
    return GB_OK;
}

gb_status training_load(training_sets *sets, const settings *given, const gb_model *earlier,
                        gb_error *error) {
    loader self = {.sets = sets, .given = given, .earlier = earlier};
    gb_status status = load_table(&self, load_training, error);
    if (status == GB_OK && given->valid) status = find_validation(&self, error);
    description_destroy(&self.described);
    schema_destroy(&self.known);
    return status;
}

void training_sets_destroy(training_sets *sets) {
    if (sets->validation != sets->training) gb_dataset_destroy(sets->validation);
    gb_dataset_destroy(sets->training);
}
