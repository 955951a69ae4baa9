#include "data/training.h"

#include "base/memory.h"
#include "data/roles.h"
#include "gb_support.h"
#include "output/console.h"

#include <inttypes.h>
#include <math.h>
#include <stdlib.h>

typedef struct loader {
    dictionary expected;
    table_reader input;
    roles chosen;
    table_rows rows;
    double *labels, *weights;
    size_t label_capacity, weight_capacity;
    dictionary classes; /* While reading, a text label is its number in here. */
    char **sorted_classes;
    const char **features;
    char *description;
} loader;

static void loader_destroy(loader *self) {
    dictionary_destroy(&self->expected);
    table_close(&self->input);
    gb_release(self->chosen.of_column);
    table_rows_destroy(&self->rows);
    gb_release(self->labels);
    gb_release(self->weights);
    dictionary_destroy(&self->classes);
    gb_release(self->sorted_classes);
    gb_release(self->features);
    gb_release(self->description);
    gb_release(self);
}

/* ---- Labels and weights --------------------------------------------------------------------- */

static bool has_classes(const loader *self) {
    const value_type type = self->input.columns[self->chosen.label].type;
    return type == VALUE_TEXT || type == VALUE_BOOLEAN;
}

/* Each of these fails as value_read does. */
typedef gb_status cell_reader(loader *self, span cell, double *value, gb_error *error);

static gb_status lacks_label(span cell, gb_error *error) {
    if (cell.length == 0)
        return GB_FAIL(error, GB_ERROR_FORMAT, "is empty, but every row needs a label");
    return GB_FAIL(error, GB_ERROR_FORMAT,
                   "stands for a missing value, but every row needs a label; remove the row, or "
                   "name the column in --text if this is a class");
}

static gb_status check_new_class(const loader *self, span cell, gb_error *error) {
    if (cell.length == 0) return lacks_label(cell, error);
    if (self->chosen.literal_label) return GB_OK;
    if (value_is_missing(&self->input.options, cell)) return lacks_label(cell, error);
    const int32_t twin = dictionary_find_any_case(&self->classes, cell);
    if (twin == NOT_FOUND) return GB_OK;
    return GB_FAIL(error, GB_ERROR_FORMAT,
                   "differs from the class '%s' only in case; spell them alike, or name the column "
                   "in --text if they are two classes",
                   EXCERPT(self->classes.words[twin]));
}

static gb_status read_class(loader *self, span cell, double *value, gb_error *error) {
    int32_t number = dictionary_find(&self->classes, cell);
    if (number == NOT_FOUND) {
        GB_TRY(check_new_class(self, cell, error));
        number = dictionary_add(&self->classes, cell);
    }
    *value = number;
    return number == NOT_FOUND ? GB_OUT_OF_MEMORY(error) : GB_OK;
}

static gb_status read_target(loader *self, span cell, double *value, gb_error *error) {
    const value_type type = self->input.columns[self->chosen.label].type;
    evidence unused = {0};
    if (value_read(&self->input.options, type, cell, value, error) == GB_OK) {
        if (isnan(*value)) return lacks_label(cell, error);
        return isinf(*value) ? GB_FAIL(error, GB_ERROR_FORMAT, "is not finite, as a label must be")
                             : GB_OK;
    }
    if (value_classify(&self->input.options, cell, &unused) != VALUE_TEXT) return GB_ERROR_FORMAT;
    return GB_FAIL(error, GB_ERROR_FORMAT,
                   "is not a %s, as other labels are; correct it, or name the column in --text if "
                   "the labels are classes",
                   value_type_names[type]);
}

static gb_status read_weight(loader *self, span cell, double *value, gb_error *error) {
    GB_TRY(value_read(&self->input.options, VALUE_NUMBER, cell, value, error));
    if (isfinite(*value) && *value >= 0) return GB_OK;
    return GB_FAIL(error, GB_ERROR_FORMAT,
                   "is not a weight, which must be finite and not negative");
}

/* Extends `*values` with what `read` makes of a column's cells in the latest rows. */
static gb_status read_cells(loader *self, size_t column, cell_reader *read, double **values,
                            size_t *capacity, gb_error *error) {
    const table_rows *const rows = &self->rows;
    if (!gb_reserve(values, capacity, rows->count, sizeof **values)) return GB_OUT_OF_MEMORY(error);
    double *const fresh = *values + (rows->count - rows->fresh);
    const span *const cells = rows->texts + self->input.columns[column].text_slot;
    for (size_t row = 0; row < rows->fresh; row++) {
        const span cell = cells[row * self->input.text_slots];
        const gb_status status = read(self, cell, &fresh[row], error);
        if (status == GB_ERROR_FORMAT)
            return table_reject_cell(&self->input, column, cell, error->message, error);
        if (status != GB_OK) return status;
    }
    return GB_OK;
}

static int compare_words(const void *a, const void *b) {
    return strcmp(*(char *const *)a, *(char *const *)b);
}

/* Renumbers the classes in the order of their bytes, so that the order of rows does not matter. */
static gb_status sort_classes(loader *self, gb_error *error) {
    const size_t count = self->classes.count;
    self->sorted_classes = gb_duplicate(self->classes.words, count, sizeof *self->sorted_classes);
    double *const ranks = self->sorted_classes ? gb_allocate(count, sizeof *ranks) : NULL;
    if (!ranks) return GB_OUT_OF_MEMORY(error);
    qsort(self->sorted_classes, count, sizeof *self->sorted_classes, compare_words);
    for (size_t rank = 0; rank < count; rank++)
        ranks[dictionary_find(&self->classes, span_of(self->sorted_classes[rank]))] = (double)rank;
    for (size_t row = 0; row < self->rows.count; row++)
        self->labels[row] = ranks[(size_t)self->labels[row]];
    gb_release(ranks);
    return GB_OK;
}

/* ---- The table ------------------------------------------------------------------------------ */

static gb_status read_rows(loader *self, gb_error *error) {
    table_reader *const input = &self->input;
    const roles *const chosen = &self->chosen;
    table_want_readable_text(input, chosen->label);
    if (chosen->weighted) table_want_readable_text(input, chosen->weight);
    do {
        GB_TRY(table_read(input, &self->rows, error));
        if (self->rows.count == 0)
            return GB_FAIL(error, GB_ERROR_FORMAT, "%s has a header but no rows",
                           input->text.input.name);
        GB_TRY(read_cells(self, chosen->label, has_classes(self) ? read_class : read_target,
                          &self->labels, &self->label_capacity, error));
        if (chosen->weighted)
            GB_TRY(read_cells(self, chosen->weight, read_weight, &self->weights,
                              &self->weight_capacity, error));
        console_progress("reading", input->rows, 0, "rows");
    } while (self->rows.fresh > 0);

    if (input->totals_line && chosen->label > 0)
        return GB_FAIL(error, GB_ERROR_FORMAT,
                       "%s, line %" PRIu64
                       ": the last row looks like totals; remove it, or move it up if it is data",
                       input->text.input.name, input->totals_line);
    return has_classes(self) ? sort_classes(self, error) : GB_OK;
}

static void report_features(const table_reader *input) {
    size_t counts[VALUE_TEXT] = {0};
    for (size_t i = 0; i < input->column_count; i++)
        if (input->columns[i].value_slot != NO_SLOT) counts[input->columns[i].type]++;
    char line[200] = "";
    int length = 0;
    for (value_type type = 0; type < VALUE_TEXT; type++)
        if (counts[type] > 0)
            length += sprintf(line + length, "%s%zu %s%s", length ? ", " : "", counts[type],
                              value_type_names[type], plural(counts[type]));
    console_note("features", "%s", line);
}

static void report(const loader *self) {
    const table_column *const columns = self->input.columns;
    const name_list *const identifiers = &self->chosen.identifiers;
    table_report(&self->input);
    report_features(&self->input);
    if (identifiers->count > 0)
        console_note("left out", "%s, which look%s (--use overrides)", identifiers->text,
                     identifiers->count == 1 ? "s like an identifier" : " like identifiers");
    name_list classes = {0};
    for (size_t i = 0; i < self->classes.count; i++)
        name_list_add(&classes, self->sorted_classes[i]);
    console_note("label", "'%s'%s%s", EXCERPT(columns[self->chosen.label].name),
                 classes.count > 0 ? ", with the classes " : "", classes.text);
    if (self->chosen.weighted)
        console_note("weight", "'%s'", EXCERPT(columns[self->chosen.weight].name));
}

static gb_status make_dataset(loader *self, const gb_params *parameters, gb_dataset **dataset,
                              gb_error *error) {
    const table_reader *const input = &self->input;
    self->description = schema_describe(input, self->chosen.of_column);
    self->features = gb_allocate(input->value_slots, sizeof *self->features);
    if (!self->description || !self->features) return GB_OUT_OF_MEMORY(error);
    for (const table_column *column = input->columns; column < input->columns + input->column_count;
         column++)
        if (column->value_slot != NO_SLOT) self->features[column->value_slot] = column->name;

    const gb_attribute attributes[] = {
        {SCHEMA_COLUMNS, self->description},
        {SCHEMA_LABEL, input->columns[self->chosen.label].name},
    };
    const gb_names names = {
        .size = sizeof names,
        .features = self->features,
        .class_count = (uint32_t)self->classes.count,
        .classes = (const char *const *)self->sorted_classes,
        .attribute_count = GB_COUNT_OF(attributes),
        .attributes = attributes,
    };
    const gb_matrix matrix = gb_matrix_dense(
        self->rows.values, GB_FLOAT64, (int64_t)self->rows.count, (int64_t)input->value_slots);
    const gb_dataset_source parts = {sizeof parts, &matrix, self->labels, self->weights, &names};
    return gb_dataset_create(&parts, parameters, dataset, error);
}

static gb_status load(loader *self, const settings *given, gb_dataset **dataset, gb_error *error) {
    if (dictionary_add(&self->expected, span_of(given->label)) == NOT_FOUND)
        return GB_OUT_OF_MEMORY(error);
    GB_TRY(table_open(&self->input, given->operands[0], &given->table, &self->expected,
                      (int32_t)given->threads, error));
    GB_TRY(roles_assign(&self->chosen, &self->input, given, error));
    GB_TRY(read_rows(self, error));
    report(self);
    return make_dataset(self, given->parameters, dataset, error);
}

gb_status training_load(const settings *given, gb_dataset **dataset, gb_error *error) {
    loader *const self = gb_allocate(1, sizeof *self);
    if (!self) return GB_OUT_OF_MEMORY(error);
    const gb_status status = load(self, given, dataset, error);
    loader_destroy(self);
    return status;
}
