#include "data/training.h"

#include "base/error.h"
#include "data/examples.h"
#include "gb_support.h"
#include "output/console.h"
#include "output/output.h"

typedef struct loader {
    training_sets *sets;
    const settings *given;
    const gb_model *earlier;
    schema known;
    description described;
} loader;

/* A model that is continued has fixed the features and their categories. */
static gb_status load_training(loader *self, examples *rows, gb_error *error) {
    const settings *const given = self->given;
    if (given->earlier) GB_TRY(schema_load(&self->known, gb_model_describe(self->earlier), error));
    GB_TRY((given->earlier ? feed_open : feed_open_first)(&rows->table, &self->known,
                                                          given->operands[0], given, error));
    GB_TRY(examples_read(rows, given, error));
    examples_report(rows);
    if (!given->earlier) {
        GB_TRY(schema_describe(&self->known, &self->described, error));
        rows->source.names = &self->described.names;
    }
    rows->source.earlier = self->earlier;
    return gb_dataset_create(&rows->source, given->parameters, &self->sets->training, error);
}

/* Where the schema has found a column, a position that was meant for the first table is void. */
static gb_status load_validation(loader *self, examples *rows, gb_error *error) {
    settings given = *self->given;
    if (self->known.names[ROLE_LABEL].count > 0) {
        given.label = given.weight = given.group = given.offset = NULL;
        given.ignore = (dictionary){0};
    }
    GB_TRY(feed_open(&rows->table, &self->known, given.valid, &given, error));
    GB_TRY(examples_read(rows, &given, error));
    const bool lost_weights = self->known.names[ROLE_WEIGHT].count > 0 && !rows->source.weights;
    console_note("valid", "%zu row%s from %s%s", rows->table.rows.count,
                 plural(rows->table.rows.count), rows->table.input.text.input.name,
                 lost_weights ? ", which has no weights" : "");
    feed_report_strangers(&rows->table);
    rows->source.reference = self->sets->training;
    return gb_error_context(
        gb_dataset_create(&rows->source, given.parameters, &self->sets->validation, error), error,
        "%s", rows->table.input.text.input.name);
}

/* A table is in memory only until it has been binned. */
static gb_status with_examples(loader *self, gb_status (*load)(loader *, examples *, gb_error *),
                               gb_error *error) {
    examples rows = {0};
    const gb_status status = load(self, &rows, error);
    examples_destroy(&rows);
    return status;
}

/* Training must know its own rows when it measures them, or it would choose the rounds by them. */
static gb_status find_validation(loader *self, gb_error *error) {
    const char *const path = self->given->valid;
    if (strcmp(path, "-") == 0 || !output_is_same(path, self->given->operands[0]))
        return with_examples(self, load_validation, error);
    self->sets->validation = self->sets->training;
    console_note("valid", "the training rows");
    return GB_OK;
}

gb_status training_load(training_sets *sets, const settings *given, const gb_model *earlier,
                        gb_error *error) {
    loader self = {.sets = sets, .given = given, .earlier = earlier};
    gb_status status = with_examples(&self, load_training, error);
    if (status == GB_OK && given->valid) status = find_validation(&self, error);
    description_destroy(&self.described);
    schema_destroy(&self.known);
    return status;
}

void training_sets_destroy(training_sets *sets) {
    if (sets->validation != sets->training) gb_dataset_destroy(sets->validation);
    gb_dataset_destroy(sets->training);
}
