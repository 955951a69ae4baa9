#include "data/targets.h"

#include "base/memory.h"
#include "gb_support.h"

#include <math.h>

typedef struct cell_context {
    targets *found;
    feed *table;
    const table_options *options;
    const table_column *column;
} cell_context;

/* Each of these fails as value_read does. */
typedef gb_status cell_reader(const cell_context *at, span cell, double *value, gb_error *error);

static gb_status lacks_label(span cell, gb_error *error) {
    if (cell.length == 0)
        return GB_FAIL(error, GB_ERROR_FORMAT, "is empty, but every row needs a label");
    return GB_FAIL(error, GB_ERROR_FORMAT,
                   "stands for a missing value, but every row needs a label; remove the row, or "
                   "name the column in --text if this is a class");
}

static gb_status learn_class(const cell_context *at, span cell, double *value, gb_error *error) {
    const text_reading reading = at->column->reading;
    if (reading == TEXT_LITERAL ? cell.length == 0 : value_is_missing(at->options, cell))
        return lacks_label(cell, error);
    numeral spelled;
    if (reading == TEXT_BY_VALUE && value_spell(at->options, cell, &spelled))
        cell = span_of(spelled.text);
    return meeting_number(&at->found->classes, cell, value, error);
}

static gb_status match_class(const cell_context *at, span cell, double *value, gb_error *error) {
    GB_TRY(categories_find(&at->table->known->classes, at->options, cell, value, error));
    if (*value >= 0) return GB_OK;
    return GB_FAIL(error, GB_ERROR_FORMAT, "is none of the classes that the model learned");
}

static gb_status read_bound(const cell_context *at, span cell, double *value, gb_error *error) {
    const value_type type = at->column->type == VALUE_TEXT ? VALUE_NUMBER : at->column->type;
    if (value_read(at->options, type, cell, value, error) == GB_OK)
        return isnan(*value) ? lacks_label(cell, error) : GB_OK;
    evidence unused = {0};
    if (value_classify(at->options, cell, &unused) != VALUE_TEXT) return GB_ERROR_FORMAT;
    const bool could_classify = at->table->learns && at->table->chosen.of[ROLE_LABEL].count == 1;
    return GB_FAIL(error, GB_ERROR_FORMAT, "is not a %s, as other labels are; correct it%s",
                   value_type_names[type],
                   could_classify ? ", or name the column in --text if the labels are classes"
                                  : "");
}

static gb_status read_label(const cell_context *at, span cell, double *value, gb_error *error) {
    GB_TRY(read_bound(at, cell, value, error));
    if (isfinite(*value)) return GB_OK;
    return GB_FAIL(error, GB_ERROR_FORMAT,
                   "is not finite, as a label must be unless it is the upper bound of "
                   "--objective " BOUNDS_OBJECTIVE);
}

static gb_status read_weight(const cell_context *at, span cell, double *value, gb_error *error) {
    GB_TRY(value_read(at->options, VALUE_NUMBER, cell, value, error));
    if (isfinite(*value) && *value >= 0) return GB_OK;
    return GB_FAIL(error, GB_ERROR_FORMAT,
                   "is not a weight, which must be finite and not negative");
}

static gb_status read_offset(const cell_context *at, span cell, double *value, gb_error *error) {
    GB_TRY(value_read(at->options, VALUE_NUMBER, cell, value, error));
    if (isfinite(*value)) return GB_OK;
    return GB_FAIL(error, GB_ERROR_FORMAT, "is not an offset, which must be a finite number");
}

static gb_status read_group(const cell_context *at, span cell, double *value, gb_error *error) {
    if (cell.length == 0)
        return GB_FAIL(error, GB_ERROR_FORMAT, "is empty, but every row needs a group");
    int32_t number;
    GB_TRY(categories_learn(&at->found->groups, cell, &number, error));
    *value = number;
    return GB_OK;
}

bool targets_learn_classes(const feed *table) {
    const column_list *const labels = &table->chosen.of[ROLE_LABEL];
    if (!table->learns || table->known->has_bounds || labels->count > 1) return false;
    const value_type type = table->input.columns[labels->items[0]].type;
    return type == VALUE_TEXT || type == VALUE_BOOLEAN;
}

static cell_reader *reader_for(const feed *table, column_role role, size_t rank) {
    if (role == ROLE_WEIGHT) return read_weight;
    if (role == ROLE_OFFSET) return read_offset;
    if (role == ROLE_GROUP) return read_group;
    if (table->known->has_bounds) return rank == 1 ? read_bound : read_label;
    if (table->chosen.of[ROLE_LABEL].count > 1) return read_label;
    if (!table->learns) return table->known->classes.names.count ? match_class : read_label;
    return targets_learn_classes(table) ? learn_class : read_label;
}

static gb_status read_column(targets *found, feed *table, column_role role, size_t rank,
                             gb_error *error) {
    const table_reader *const input = &table->input;
    const table_rows *const rows = &table->rows;
    const size_t width = table->chosen.of[role].count, column = table->chosen.of[role].items[rank];
    const cell_context at = {found, table, &input->options, &input->columns[column]};
    cell_reader *const read = reader_for(table, role, rank);
    double *const fresh = found->values[role] + (rows->count - rows->fresh) * width + rank;
    for (size_t row = 0; row < rows->fresh; row++) {
        const span cell = rows->texts[row * input->text_slots + (size_t)at.column->text_slot];
        const gb_status status = read(&at, cell, &fresh[row * width], error);
        if (status == GB_ERROR_FORMAT)
            return table_reject_cell(input, column, cell, error->message, error);
        if (status != GB_OK) return status;
    }
    return GB_OK;
}

gb_status targets_read(targets *found, feed *table, gb_error *error) {
    for (column_role role = 0; role < ROLE_FEATURE; role++) {
        const size_t width = found->is_read[role] ? table->chosen.of[role].count : 0;
        if (width > 0 && !gb_reserve(&found->values[role], &found->capacities[role],
                                     table->rows.count * width + 1, sizeof(double)))
            return GB_OUT_OF_MEMORY(error);
        for (size_t rank = 0; rank < width; rank++)
            GB_TRY(read_column(found, table, role, rank, error));
    }
    return GB_OK;
}

gb_status targets_want(targets *found, feed *table, column_role role, gb_error *error) {
    const column_list *const columns = &table->chosen.of[role];
    found->is_read[role] = true;
    found->classes.avoided = NAN;
    for (size_t i = 0; i < columns->count; i++)
        (role == ROLE_GROUP ? table_want_text : table_want_readable_text)(&table->input,
                                                                          columns->items[i]);
    const dictionary *const names = &table->known->names[role];
    if (columns->count > 0 || (names->count == 0 && role != ROLE_LABEL) || role == ROLE_WEIGHT)
        return GB_OK;
    name_list wanted = {0};
    for (size_t i = 0; i < names->count; i++)
        name_list_add(&wanted, names->words[i]);
    return GB_FAIL(error, GB_ERROR_FORMAT, "%s lacks the %s%s%s; name its column with --%s",
                   table->input.text.input.name, role_names[role], wanted.count ? " " : "",
                   wanted.text, role_names[role]);
}

void targets_destroy(targets *found) {
    for (column_role role = 0; role < ROLE_FEATURE; role++)
        gb_release(found->values[role]);
    categories_destroy(&found->groups);
    meeting_destroy(&found->classes);
}
