#include "data/roles.h"

#include "base/memory.h"
#include "gb_support.h"
#include "table/libsvm.h"

static const char *const role_options[ROLE_FEATURE] = {"--label", "--weight", "--group", "--ignore",
                                                       "--offset"};

void roles_destroy(roles *chosen) {
    for (column_role role = 0; role < ROLE_COUNT; role++)
        gb_release(chosen->of[role].items);
}

static gb_status follow_list(roles *chosen, column_role role, const table_reader *input,
                             const char *text, gb_error *error) {
    if (!text) return GB_OK;
    column_list *const list = &chosen->of[role];
    list->count = 0;
    GB_TRY(lookup_list(input, role_options[role], text, list, error));
    if (list->count == 1 || role == ROLE_LABEL || role == ROLE_OFFSET) return GB_OK;
    return GB_FAIL(error, GB_ERROR_ARGUMENT, "%s takes one column", role_options[role]);
}

gb_status roles_follow_options(roles *chosen, const table_reader *input, const settings *given,
                               gb_error *error) {
    if (input->is_sparse) {
        GB_TRY(column_list_add(&chosen->of[ROLE_LABEL], LIBSVM_LABEL, error));
        if (input->column_count > LIBSVM_GROUP)
            GB_TRY(column_list_add(&chosen->of[ROLE_GROUP], LIBSVM_GROUP, error));
    }
    GB_TRY(follow_list(chosen, ROLE_LABEL, input, given->label, error));
    GB_TRY(follow_list(chosen, ROLE_WEIGHT, input, given->weight, error));
    GB_TRY(follow_list(chosen, ROLE_GROUP, input, given->group, error));
    return follow_list(chosen, ROLE_OFFSET, input, given->offset, error);
}

/* ---- A table to learn from ------------------------------------------------------------------ */

/* `list` is scratch. Whatever the user names here is no identifier. */
static gb_status follow_reading(table_reader *input, const char *option, const dictionary *words,
                                text_reading reading, column_list *list, gb_error *error) {
    list->count = 0;
    GB_TRY(lookup_columns(input, option, words, list, error));
    for (size_t i = 0; i < list->count; i++) {
        table_column *const column = &input->columns[list->items[i]];
        column->is_identifier = false;
        if (reading == TEXT_INFERRED) continue;
        column->type = VALUE_TEXT;
        column->reading = reading;
        column->has_units = column->has_values = false;
    }
    return GB_OK;
}

static gb_status follow_readings(table_reader *input, const settings *given, column_list *list,
                                 gb_error *error) {
    GB_TRY(follow_reading(input, "--use", &given->use, TEXT_INFERRED, list, error));
    GB_TRY(follow_reading(input, "--categorical", &given->categorical, TEXT_BY_VALUE, list, error));
    return follow_reading(input, "--text", &given->text, TEXT_LITERAL, list, error);
}

static gb_status give_role(schema *known, const table_reader *input, size_t index, column_role role,
                           gb_error *error) {
    const table_column *const column = &input->columns[index];
    const column_role before = known->columns[index].role;
    if (before != ROLE_FEATURE && (before != ROLE_IGNORED || role != ROLE_IGNORED))
        return GB_FAIL(error, GB_ERROR_ARGUMENT, "%s and %s both name the column '%s'",
                       role_options[before], role_options[role], EXCERPT(column->name));
    known->columns[index] = (schema_column){role, (uint32_t)known->names[role].count, column->type};
    if (role == ROLE_IGNORED) return GB_OK;
    GB_TRY(lookup_check_unique(input, index, error));
    return dictionary_add(&known->names[role], span_of(column->name)) == NOT_FOUND
               ? GB_OUT_OF_MEMORY(error)
               : GB_OK;
}

/* Prices such as "$1,200" would otherwise each become a class. */
static gb_status check_labels(const column_list *labels, const table_reader *input,
                              gb_error *error) {
    if (labels->count == 0)
        return GB_FAIL(error, GB_ERROR_ARGUMENT, "--label is needed: %s",
                       option_table[OPTION_LABEL].help);
    const table_column *const label = &input->columns[labels->items[0]];
    if (label->type != VALUE_TEXT || !(label->has_units || label->is_identifier)) return GB_OK;
    return table_reject_cell(
        input, labels->items[0], label->example,
        "is not a number, and the column has too many different values to look like classes; "
        "write plain numbers, or name the column in --text if they are classes",
        error);
}

static gb_status refuse_units(const table_reader *input, size_t index, gb_error *error) {
    const excerpt spelling = lookup_spelling(input, index);
    char predicate[400];
    snprintf(predicate, sizeof predicate,
             "is a number with a unit, like many below it; write plain numbers, or pass --ignore "
             "%s, or --text %s if they are categories",
             spelling.text, spelling.text);
    return table_reject_cell(input, index, input->columns[index].example, predicate, error);
}

static gb_status choose_features(roles *chosen, schema *known, const table_reader *input,
                                 gb_error *error) {
    for (size_t i = 0; i < input->column_count; i++) {
        const table_column *const column = &input->columns[i];
        if (known->columns[i].role != ROLE_FEATURE) continue;
        if (column->is_identifier) {
            name_list_add(&chosen->identifiers, column->name);
            GB_TRY(give_role(known, input, i, ROLE_IGNORED, error));
            continue;
        }
        if (column->type == VALUE_TEXT && column->has_units) return refuse_units(input, i, error);
        GB_TRY(give_role(known, input, i, ROLE_FEATURE, error));
        GB_TRY(column_list_add(&chosen->of[ROLE_FEATURE], i, error));
    }
    known->feature_count = chosen->of[ROLE_FEATURE].count;
    known->named = input->has_header;
    if (known->feature_count > 0) return GB_OK;
    return GB_FAIL(error, GB_ERROR_ARGUMENT, "no column of %s is left to learn from%s%s",
                   input->text.input.name,
                   chosen->identifiers.count ? "; --use keeps those that look like identifiers: "
                                             : "",
                   chosen->identifiers.text);
}

static gb_status assign_columns(roles *chosen, schema *known, const table_reader *input,
                                gb_error *error) {
    known->columns = gb_allocate(input->column_count, sizeof *known->columns);
    if (!known->columns) return GB_OUT_OF_MEMORY(error);
    while (known->count < input->column_count)
        known->columns[known->count++].role = ROLE_FEATURE;
    for (column_role role = 0; role < ROLE_FEATURE; role++)
        for (size_t i = 0; i < chosen->of[role].count; i++)
            GB_TRY(give_role(known, input, chosen->of[role].items[i], role, error));
    GB_TRY(check_labels(&chosen->of[ROLE_LABEL], input, error));
    return choose_features(chosen, known, input, error);
}

gb_status roles_assign(roles *chosen, schema *known, table_reader *input, const settings *given,
                       gb_error *error) {
    if (input->column_count < 2 && !input->is_sparse)
        return GB_FAIL(error, GB_ERROR_FORMAT,
                       "%s has only one column; if its fields are not separated by commas, "
                       "semicolons, tabs or bars, pass --delimiter",
                       input->text.input.name);
    if (input->is_sparse && given->ignore.count + given->categorical.count + given->text.count > 0)
        return GB_FAIL(error, GB_ERROR_ARGUMENT,
                       "%s is LIBSVM, to which --ignore, --categorical and --text do not apply",
                       input->text.input.name);
    known->indexed = input->is_sparse;
    known->has_bounds = given->objective && strcmp(given->objective, BOUNDS_OBJECTIVE) == 0;
    GB_TRY(roles_follow_options(chosen, input, given, error));
    if (input->is_sparse) return GB_OK;

    column_list scratch = {0};
    const gb_status status = follow_readings(input, given, &scratch, error);
    gb_release(scratch.items);
    if (status != GB_OK) return status;
    GB_TRY(lookup_columns(input, "--ignore", &given->ignore, &chosen->of[ROLE_IGNORED], error));
    return assign_columns(chosen, known, input, error);
}
