#include "data/binding.h"

#include "base/memory.h"
#include "gb_support.h"

/* ---- By name -------------------------------------------------------------------------------- */

/* A column whose name is merely alike will do, unless it is another feature's. */
static bool find_column(const schema *known, const table_reader *input, const char *name,
                        size_t *column) {
    if (!lookup_name(input, span_of(name), column)) return false;
    const dictionary *const features = &known->names[ROLE_FEATURE];
    const span found = span_of(input->columns[*column].name);
    const int32_t owner = dictionary_find_any_case(features, found);
    if (owner != NOT_FOUND) return features->words[owner] == name;
    return dictionary_find(features, span_of(name)) == NOT_FOUND ||
           !span_equals_any_case(found, span_of(name));
}

static gb_status find_role(column_list *found, const schema *known, column_role role,
                           const table_reader *input, name_list *absent, gb_error *error) {
    for (size_t rank = 0; rank < known->names[role].count; rank++) {
        const char *const name = known->names[role].words[rank];
        size_t column;
        if (!find_column(known, input, name, &column)) {
            name_list_add(absent, name);
            continue;
        }
        if (role >= ROLE_OFFSET) GB_TRY(lookup_check_unique(input, column, error));
        GB_TRY(column_list_add(found, column, error));
    }
    if (absent->count > 0) found->count = 0;
    return GB_OK;
}

static gb_status bind_by_name(roles *chosen, const schema *known, const table_reader *input,
                              gb_error *error) {
    name_list absent;
    for (column_role role = 0; role <= ROLE_FEATURE; role++) {
        absent = (name_list){0};
        GB_TRY(find_role(&chosen->of[role], known, role, input, &absent, error));
    }
    if (absent.count == 0) return GB_OK;
    return GB_FAIL(error, GB_ERROR_FORMAT, "%s lacks the column%s %s, which the model needs",
                   input->text.input.name, plural(absent.count), absent.text);
}

static bool has_every_name(const schema *known, const table_reader *input) {
    size_t column;
    for (size_t i = 0; i < known->feature_count; i++)
        if (!find_column(known, input, known->names[ROLE_FEATURE].words[i], &column)) return false;
    return true;
}

/* ---- By position ---------------------------------------------------------------------------- */

static size_t count_from_role(const schema *known, column_role least) {
    size_t count = 0;
    for (size_t i = 0; i < known->count; i++)
        count += known->columns[i].role >= least;
    return count;
}

static gb_status wrong_width(const schema *known, const table_reader *input, gb_error *error) {
    char others[100] = "";
    if (known->count > known->feature_count)
        snprintf(others, sizeof others,
                 ", or the %zu that it was trained from, with or without the label", known->count);
    return GB_FAIL(
        error, GB_ERROR_FORMAT,
        "%s has %zu column%s, to be matched by position, but the model needs %zu feature%s%s",
        input->text.input.name, input->column_count, plural(input->column_count),
        known->feature_count, plural(known->feature_count), others);
}

static bool fits(const schema *known, const table_reader *input, column_role least) {
    const size_t count = count_from_role(known, least);
    return count == input->column_count ||
           (!input->has_header && count > input->column_count && count <= input->width);
}

/* Whether the features lie in the same places in two layouts, of which `fuller` has more columns.
 */
static bool layouts_agree(const schema *known, column_role fuller, column_role sparer) {
    bool shifted = false;
    for (size_t i = 0; i < known->count; i++) {
        const column_role role = known->columns[i].role;
        if (role >= ROLE_OFFSET && shifted) return false;
        shifted |= role >= fuller && role < sparer;
    }
    return true;
}

static gb_status place_column(column_list *list, size_t rank, size_t column, gb_error *error) {
    while (list->count <= rank)
        GB_TRY(column_list_add(list, column, error));
    list->items[rank] = column;
    return GB_OK;
}

static gb_status bind_by_position(roles *chosen, const schema *known, table_reader *input,
                                  gb_error *error) {
    column_role least = ROLE_LABEL;
    while (!fits(known, input, least))
        if (least++ == ROLE_OFFSET) return wrong_width(known, input, error);
    for (column_role other = least + 1; other <= ROLE_OFFSET; other++)
        if (fits(known, input, other) && !layouts_agree(known, least, other))
            return GB_FAIL(
                error, GB_ERROR_FORMAT,
                "every row of %s ends in an empty field, so it is unclear which columns it has; "
                "write NA there if a value is missing, or else remove the last delimiter",
                input->text.input.name);

    input->column_count = count_from_role(known, least);
    for (size_t i = 0, column = 0; i < known->count; i++) {
        const schema_column wanted = known->columns[i];
        if (wanted.role >= least)
            GB_TRY(place_column(&chosen->of[wanted.role], wanted.rank, column++, error));
    }
    return GB_OK;
}

static bool has_role(const roles *chosen, size_t column) {
    for (column_role role = 0; role < ROLE_FEATURE; role++)
        for (size_t i = 0; i < chosen->of[role].count; i++)
            if (chosen->of[role].items[i] == column) return true;
    return false;
}

/* The features are the columns that the user gave no other role, in order. */
static gb_status bind_the_rest(roles *chosen, const schema *known, const table_reader *input,
                               gb_error *error) {
    column_list *const features = &chosen->of[ROLE_FEATURE];
    for (size_t i = 0; i < input->column_count; i++)
        if (!has_role(chosen, i)) GB_TRY(column_list_add(features, i, error));
    if (features->count == known->feature_count) return GB_OK;
    return GB_FAIL(error, GB_ERROR_FORMAT,
                   "%s has %zu column%s left to match by position, but the model needs %zu",
                   input->text.input.name, features->count, plural(features->count),
                   known->feature_count);
}

/* ---- Either way ----------------------------------------------------------------------------- */

/* Refuses to go on as if a feature could be left out, or be its own label. */
static gb_status follow_options(roles *chosen, const table_reader *input, const settings *given,
                                gb_error *error) {
    chosen->of[ROLE_IGNORED].count = 0;
    GB_TRY(lookup_columns(input, "--ignore", &given->ignore, &chosen->of[ROLE_IGNORED], error));
    GB_TRY(roles_follow_options(chosen, input, given, error));
    const column_list *const features = &chosen->of[ROLE_FEATURE];
    for (size_t i = 0; i < features->count; i++)
        if (has_role(chosen, features->items[i]))
            return GB_FAIL(error, GB_ERROR_ARGUMENT,
                           "the column '%s' is a feature of the model, and so can be nothing else",
                           EXCERPT(input->columns[features->items[i]].name));
    return GB_OK;
}

/* A few rows of nothing but words look like a header and data. */
static gb_status check_header(const roles *chosen, const schema *known, const table_reader *input,
                              gb_error *error) {
    if (chosen->by_name || !input->has_header || input->options.header) return GB_OK;
    size_t texts = 0;
    while (texts < known->feature_count && schema_levels(known, texts))
        texts++;
    if (texts < known->feature_count) return GB_OK;
    return GB_FAIL(error, GB_ERROR_FORMAT,
                   "the first row of %s could be a header or data; pass --header or --no-header",
                   input->text.input.name);
}

static gb_status bind_indices(schema *known, table_reader *input, gb_error *error) {
    if (known->levels)
        return GB_FAIL(error, GB_ERROR_FORMAT,
                       "the model's categories have names, which %s cannot hold, being LIBSVM",
                       input->text.input.name);
    known->indexed = true;
    input->index_limit = known->feature_count;
    return GB_OK;
}

gb_status binding_make(roles *chosen, schema *known, table_reader *input, const settings *given,
                       gb_error *error) {
    if (input->is_sparse) {
        GB_TRY(bind_indices(known, input, error));
        return follow_options(chosen, input, given, error);
    }
    GB_TRY(schema_name(known, error));
    chosen->by_name = input->has_header && (known->named || has_every_name(known, input));
    GB_TRY(check_header(chosen, known, input, error));
    const bool sets_aside =
        given->label || given->weight || given->group || given->offset || given->ignore.count;
    if (!chosen->by_name && sets_aside && known->count == known->feature_count) {
        GB_TRY(follow_options(chosen, input, given, error));
        return bind_the_rest(chosen, known, input, error);
    }
    GB_TRY(chosen->by_name ? bind_by_name(chosen, known, input, error)
                           : bind_by_position(chosen, known, input, error));
    return follow_options(chosen, input, given, error);
}
