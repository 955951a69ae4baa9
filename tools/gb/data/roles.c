#include "data/roles.h"

#include "base/memory.h"
#include "gb_support.h"

static gb_status give_role(roles *chosen, const table_reader *input, size_t column,
                           column_role role, gb_error *error) {
    static const char *const options[ROLE_FEATURE] = {"--label", "--weight", "--ignore"};
    const column_role before = chosen->of_column[column];
    chosen->of_column[column] = role;
    if (before == ROLE_FEATURE || before == role) return GB_OK;
    return GB_FAIL(error, GB_ERROR_ARGUMENT, "%s and %s both name the column '%s'", options[before],
                   options[role], EXCERPT(input->columns[column].name));
}

static gb_status follow_lists(roles *chosen, table_reader *input, const settings *given,
                              column_list *list, gb_error *error) {
    GB_TRY(lookup_columns(input, "--ignore", &given->ignore, list, error));
    for (size_t i = 0; i < list->count; i++)
        GB_TRY(give_role(chosen, input, list->items[i], ROLE_IGNORED, error));

    list->count = 0;
    GB_TRY(lookup_columns(input, "--use", &given->use, list, error));
    for (size_t i = 0; i < list->count; i++)
        input->columns[list->items[i]].is_identifier = false;

    list->count = 0;
    GB_TRY(lookup_columns(input, "--text", &given->text, list, error));
    for (size_t i = 0; i < list->count; i++) {
        input->columns[list->items[i]].type = VALUE_TEXT;
        chosen->literal_label |= list->items[i] == chosen->label;
    }
    return GB_OK;
}

static gb_status follow_options(roles *chosen, table_reader *input, const settings *given,
                                gb_error *error) {
    GB_TRY(lookup_column(input, "--label", span_of(given->label), &chosen->label, error));
    GB_TRY(give_role(chosen, input, chosen->label, ROLE_LABEL, error));
    chosen->weighted = given->weight != NULL;
    if (given->weight) {
        GB_TRY(lookup_column(input, "--weight", span_of(given->weight), &chosen->weight, error));
        GB_TRY(give_role(chosen, input, chosen->weight, ROLE_WEIGHT, error));
    }
    column_list list = {0};
    const gb_status status = follow_lists(chosen, input, given, &list, error);
    gb_release(list.items);
    return status;
}

/* Prices such as "$1,200" would otherwise each become a class. */
static gb_status check_label(const roles *chosen, const table_reader *input, gb_error *error) {
    const table_column *const label = &input->columns[chosen->label];
    if (label->type != VALUE_TEXT || chosen->literal_label ||
        !(label->has_units || label->is_identifier))
        return GB_OK;
    return table_reject_cell(
        input, chosen->label, label->example,
        "is not a number, and the column has too many different values to look like classes; "
        "write plain numbers, or name the column in --text if they are classes",
        error);
}

/* `first` is the first feature that holds text. The message offers the option that drops them all.
 */
static gb_status refuse_text(const roles *chosen, const table_reader *input, size_t first,
                             gb_error *error) {
    name_list names = {0};
    char positions[300] = "";
    size_t length = 0;
    for (size_t i = first; i < input->column_count; i++) {
        if (chosen->of_column[i] != ROLE_FEATURE || input->columns[i].type != VALUE_TEXT) continue;
        name_list_add(&names, input->columns[i].name);
        if (length + sizeof(excerpt) < sizeof positions)
            length += (size_t)sprintf(positions + length, "%s%s", length ? "," : "",
                                      lookup_spelling(input, i).text);
    }
    const span example = input->columns[first].example;
    char where[160] = "";
    if (example.text)
        snprintf(where, sizeof where, " (such as '%s' on line %llu)", excerpt_of(example).text,
                 (unsigned long long)window_line(&input->text, example.text));
    return GB_FAIL(
        error, GB_ERROR_UNSUPPORTED,
        "features must be numbers, dates or booleans, but there is text in the column%s %s%s; "
        "leave %s out with --ignore %s",
        plural(names.count), names.text, where, names.count == 1 ? "it" : "them", positions);
}

static gb_status want_features(const roles *chosen, table_reader *input, gb_error *error) {
    for (size_t i = 0; i < input->column_count; i++) {
        if (chosen->of_column[i] != ROLE_FEATURE) continue;
        if (input->columns[i].type == VALUE_TEXT) return refuse_text(chosen, input, i, error);
        GB_TRY(lookup_check_unique(input, i, error));
        table_want_values(input, i, input->columns[i].type);
    }
    if (input->value_slots > 0) return GB_OK;
    return GB_FAIL(error, GB_ERROR_ARGUMENT, "no column of %s is left to learn from%s%s",
                   input->text.input.name,
                   chosen->identifiers.count ? "; --use keeps those that look like identifiers: "
                                             : "",
                   chosen->identifiers.text);
}

gb_status roles_assign(roles *chosen, table_reader *input, const settings *given, gb_error *error) {
    if (input->column_count < 2)
        return GB_FAIL(error, GB_ERROR_FORMAT,
                       "%s has only one column; if its fields are not separated by commas, "
                       "semicolons, tabs or bars, pass --delimiter",
                       input->text.input.name);
    chosen->of_column = gb_allocate(input->column_count, sizeof *chosen->of_column);
    if (!chosen->of_column) return GB_OUT_OF_MEMORY(error);
    for (size_t i = 0; i < input->column_count; i++)
        chosen->of_column[i] = ROLE_FEATURE;
    GB_TRY(follow_options(chosen, input, given, error));
    GB_TRY(check_label(chosen, input, error));

    for (size_t i = 0; i < input->column_count; i++) {
        if (chosen->of_column[i] != ROLE_FEATURE || !input->columns[i].is_identifier) continue;
        chosen->of_column[i] = ROLE_IGNORED;
        name_list_add(&chosen->identifiers, input->columns[i].name);
    }
    return want_features(chosen, input, error);
}
