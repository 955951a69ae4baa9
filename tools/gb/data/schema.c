#include "data/schema.h"

#include "base/memory.h"
#include "gb_support.h"
#include "table/lookup.h"

static const char *const role_names[ROLE_FEATURE] = {"label", "weight", "ignored"};

static const char *word_for(schema_column column) {
    return column.role == ROLE_FEATURE ? value_type_names[column.type] : role_names[column.role];
}

char *schema_describe(const table_reader *input, const column_role *roles) {
    enum { LONGEST_WORD = 15 };
    char *const text = gb_allocate(input->column_count, LONGEST_WORD + 1);
    char *end = text;
    for (size_t i = 0; text && i < input->column_count; i++) {
        if (i > 0) *end++ = ' ';
        end = stpcpy(end, word_for((schema_column){roles[i], input->columns[i].type}));
    }
    return text;
}

/* ---- Reading it back ------------------------------------------------------------------------ */

static bool parse_word(span word, schema_column *column) {
    for (column->role = 0; column->role <= ROLE_FEATURE; column->role++)
        for (column->type = 0; column->type < VALUE_TEXT; column->type++)
            if (span_equals(word, span_of(word_for(*column)))) return true;
    return false;
}

static gb_status parse_columns(schema *known, const char *text, uint32_t features,
                               gb_error *error) {
    size_t found = 0, capacity = 0;
    bool sound = true;
    while (sound && *text) {
        if (!gb_reserve(&known->columns, &capacity, known->count + 1, sizeof *known->columns))
            return GB_OUT_OF_MEMORY(error);
        const span word = {text, strcspn(text, " ")};
        sound = parse_word(word, &known->columns[known->count]);
        found += known->columns[known->count++].role == ROLE_FEATURE;
        text += word.length + (text[word.length] == ' ');
    }
    if (sound && found == features) return GB_OK;
    return GB_FAIL(error, GB_ERROR_FORMAT,
                   "the model's attribute " SCHEMA_COLUMNS
                   " does not describe its features in a way that this version of gb knows");
}

static gb_status load_columns(schema *known, const gb_model_info *model, gb_error *error) {
    const gb_names *const names = model->names;
    for (uint32_t i = 0; i < names->attribute_count; i++)
        if (strcmp(names->attributes[i].key, SCHEMA_COLUMNS) == 0)
            return parse_columns(known, names->attributes[i].value, model->forest->features, error);

    known->columns = gb_allocate(model->forest->features, sizeof *known->columns);
    if (!known->columns) return GB_OUT_OF_MEMORY(error);
    while (known->count < model->forest->features)
        known->columns[known->count++] = (schema_column){ROLE_FEATURE, VALUE_MISSING};
    return GB_OK;
}

gb_status schema_load(schema *known, const gb_model_info *model, gb_error *error) {
    GB_TRY(load_columns(known, model, error));
    for (size_t i = 0; i < known->count; i++) {
        if (known->columns[i].role != ROLE_FEATURE) continue;
        char position[32];
        snprintf(position, sizeof position, POSITIONAL_NAME, i + 1);
        const char *const *const names = model->names->features;
        const char *const name = names ? names[known->features.count] : position;
        known->named |= strcmp(name, position) != 0;
        if (dictionary_add(&known->features, span_of(name)) == NOT_FOUND)
            return GB_OUT_OF_MEMORY(error);
    }
    return GB_OK;
}

void schema_destroy(schema *known) {
    gb_release(known->columns);
    dictionary_destroy(&known->features);
}

/* ---- Matching a table ----------------------------------------------------------------------- */

static void want_feature(table_reader *input, size_t column, value_type type) {
    if (type == VALUE_MISSING)
        type = input->columns[column].type == VALUE_BOOLEAN ? VALUE_BOOLEAN : VALUE_NUMBER;
    table_want_values(input, column, type);
}

/* A column whose name differs in case will do, unless it is another feature's. */
static bool find_feature(const schema *known, const table_reader *input, const char *name,
                         size_t *column) {
    if (!lookup_name(input, span_of(name), column)) return false;
    const int32_t owner =
        dictionary_find_any_case(&known->features, span_of(input->columns[*column].name));
    return owner != NOT_FOUND && known->features.words[owner] == name;
}

static gb_status bind_by_name(const schema *known, table_reader *input, gb_error *error) {
    name_list absent = {0};
    for (size_t i = 0, feature = 0; i < known->count; i++) {
        if (known->columns[i].role != ROLE_FEATURE) continue;
        const char *const name = known->features.words[feature++];
        size_t column;
        if (find_feature(known, input, name, &column)) {
            GB_TRY(lookup_check_unique(input, column, error));
            want_feature(input, column, known->columns[i].type);
        } else {
            name_list_add(&absent, name);
        }
    }
    if (absent.count == 0) return GB_OK;
    return GB_FAIL(error, GB_ERROR_FORMAT, "%s lacks the column%s %s, which the model needs",
                   input->text.input.name, plural(absent.count), absent.text);
}

static size_t count_from_role(const schema *known, column_role least) {
    size_t count = 0;
    for (size_t i = 0; i < known->count; i++)
        count += known->columns[i].role >= least;
    return count;
}

static gb_status wrong_width(const schema *known, const table_reader *input, gb_error *error) {
    char others[100] = "";
    if (known->count > known->features.count)
        snprintf(others, sizeof others,
                 ", or the %zu that it was trained from, with or without the label", known->count);
    return GB_FAIL(
        error, GB_ERROR_FORMAT,
        "%s has %zu column%s, to be matched by position, but the model needs %zu feature%s%s",
        input->text.input.name, input->column_count, plural(input->column_count),
        known->features.count, plural(known->features.count), others);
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
        if (role == ROLE_FEATURE && shifted) return false;
        shifted |= role >= fuller && role < sparer;
    }
    return true;
}

static gb_status bind_by_position(const schema *known, table_reader *input, gb_error *error) {
    column_role least = ROLE_LABEL;
    while (!fits(known, input, least))
        if (least++ == ROLE_FEATURE) return wrong_width(known, input, error);
    for (column_role other = least + 1; other <= ROLE_FEATURE; other++)
        if (fits(known, input, other) && !layouts_agree(known, least, other))
            return GB_FAIL(
                error, GB_ERROR_FORMAT,
                "every row of %s ends in an empty field, so it is unclear which columns it has; "
                "write NA there if a value is missing, or else remove the last delimiter",
                input->text.input.name);

    input->column_count = count_from_role(known, least);
    for (size_t i = 0, column = 0; i < known->count; i++) {
        if (known->columns[i].role == ROLE_FEATURE)
            want_feature(input, column, known->columns[i].type);
        column += known->columns[i].role >= least;
    }
    return GB_OK;
}

static bool has_every_name(const schema *known, const table_reader *input) {
    size_t column;
    for (size_t i = 0; i < known->features.count; i++)
        if (!find_feature(known, input, known->features.words[i], &column)) return false;
    return true;
}

gb_status schema_bind(const schema *known, table_reader *input, bool *by_name, gb_error *error) {
    *by_name = input->has_header && (known->named || has_every_name(known, input));
    return *by_name ? bind_by_name(known, input, error) : bind_by_position(known, input, error);
}
