#include "data/schema.h"

#include "base/limits.h"
#include "base/memory.h"
#include "gb_support.h"
#include "table/column.h"

#include <stdlib.h>

#define COLUMNS_KEY SCHEMA_PREFIX "columns"
#define INDEXED_COLUMNS "libsvm"

const char *const role_names[ROLE_FEATURE] = {"label", "weight", "group", "ignored", "offset"};

typedef struct word {
    char text[32];
} word;

/* A feature's type; or a role, with its rank from the second on. */
static word word_for(const char *prefix, schema_column column) {
    const bool is_feature = column.role == ROLE_FEATURE;
    word made;
    snprintf(made.text, sizeof made.text, "%s%s%.0u", prefix,
             is_feature ? value_type_names[column.type] : role_names[column.role],
             is_feature || column.rank == 0 ? 0 : column.rank + 1);
    return made;
}

/* ---- For a dataset -------------------------------------------------------------------------- */

static gb_status describe_columns(const schema *known, description *made, gb_error *error) {
    made->columns = gb_allocate(known->count + 1, sizeof(word));
    made->attributes = gb_allocate(known->count + 1, sizeof *made->attributes);
    if (!made->columns || !made->attributes) return GB_OUT_OF_MEMORY(error);
    made->attributes[0] =
        (gb_attribute){COLUMNS_KEY, known->indexed ? INDEXED_COLUMNS : made->columns};

    char *end = made->columns;
    for (size_t i = 0; i < known->count; i++) {
        const schema_column column = known->columns[i];
        end += sprintf(end, "%s%s", i ? " " : "", word_for("", column).text);
        if (column.role == ROLE_FEATURE || column.role == ROLE_IGNORED) continue;
        const int32_t key =
            dictionary_add(&made->keys, span_of(word_for(SCHEMA_PREFIX, column).text));
        if (key == NOT_FOUND) return GB_OUT_OF_MEMORY(error);
        made->attributes[key + 1] =
            (gb_attribute){made->keys.words[key], known->names[column.role].words[column.rank]};
    }
    return GB_OK;
}

gb_status schema_describe(const schema *known, description *made, gb_error *error) {
    GB_TRY(describe_columns(known, made, error));
    if (known->levels && !(made->levels = gb_allocate(known->feature_count, sizeof *made->levels)))
        return GB_OUT_OF_MEMORY(error);
    for (size_t i = 0; known->levels && i < known->feature_count; i++) {
        const dictionary *const names = &known->levels[i].names;
        made->levels[i] = (gb_levels){(uint32_t)names->count, (const char *const *)names->words};
    }
    made->names = (gb_names){
        .size = sizeof made->names,
        .features = (const char *const *)known->names[ROLE_FEATURE].words,
        .class_count = (uint32_t)known->classes.names.count,
        .classes = (const char *const *)known->classes.names.words,
        .attribute_count = (uint32_t)made->keys.count + 1,
        .attributes = made->attributes,
        .levels = made->levels,
    };
    return GB_OK;
}

void description_destroy(description *made) {
    gb_release(made->levels);
    gb_release(made->attributes);
    dictionary_destroy(&made->keys);
    gb_release(made->columns);
}

/* ---- From a model --------------------------------------------------------------------------- */

const char *schema_attribute(const gb_model_info *model, const char *key) {
    for (uint32_t i = 0; i < model->names->attribute_count; i++)
        if (strcmp(model->names->attributes[i].key, key) == 0)
            return model->names->attributes[i].value;
    return NULL;
}

static gb_status strange_columns(gb_error *error) {
    return GB_FAIL(error, GB_ERROR_FORMAT,
                   "the model's attribute " COLUMNS_KEY
                   " does not describe its features in a way that this version of gb knows");
}

static bool parse_word(span text, schema_column *column) {
    const unsigned long place = strtoul(text.text + strcspn(text.text, " 123456789"), NULL, 10);
    column->rank = (uint32_t)GB_MAX(GB_MIN(place, GB_MOST_OUTPUTS), 1) - 1;
    for (column->role = 0; column->role < ROLE_COUNT; column->role++)
        for (column->type = 0; column->type <= VALUE_TEXT; column->type++)
            if (span_equals(text, span_of(word_for("", *column).text))) return true;
    return false;
}

static gb_status parse_columns(schema *known, const char *text, gb_error *error) {
    size_t features = 0, capacity = 0;
    while (*text) {
        if (!gb_reserve(&known->columns, &capacity, known->count + 1, sizeof *known->columns))
            return GB_OUT_OF_MEMORY(error);
        const span next = {text, strcspn(text, " ")};
        schema_column *const column = &known->columns[known->count++];
        if (!parse_word(next, column)) return strange_columns(error);
        if (column->role == ROLE_FEATURE) column->rank = (uint32_t)features++;
        text += next.length + (text[next.length] == ' ');
    }
    return features == known->feature_count ? GB_OK : strange_columns(error);
}

static gb_status load_role_names(schema *known, const gb_model_info *model, gb_error *error) {
    for (schema_column column = {0}; column.role < ROLE_FEATURE; column.role++) {
        const char *name;
        for (column.rank = 0;
             (name = schema_attribute(model, word_for(SCHEMA_PREFIX, column).text)); column.rank++)
            if (dictionary_add(&known->names[column.role], span_of(name)) == NOT_FOUND)
                return GB_OUT_OF_MEMORY(error);
    }
    for (size_t i = 0; i < known->count; i++) {
        const schema_column column = known->columns[i];
        if (column.role != ROLE_FEATURE && column.role != ROLE_IGNORED &&
            column.rank >= known->names[column.role].count)
            return strange_columns(error);
    }
    return GB_OK;
}

/* `names` may be NULL. */
static gb_status name_features(schema *known, const char *const *names, gb_error *error) {
    if (!known->columns) {
        known->columns = gb_allocate(known->feature_count, sizeof *known->columns);
        if (!known->columns) return GB_OUT_OF_MEMORY(error);
        for (uint32_t i = 0; i < known->feature_count; i++)
            known->columns[known->count++] = (schema_column){ROLE_FEATURE, i, VALUE_MISSING};
    }
    for (size_t i = 0; i < known->count; i++) {
        if (known->columns[i].role != ROLE_FEATURE) continue;
        word position;
        snprintf(position.text, sizeof position.text, known->indexed ? "f%zu" : POSITIONAL_NAME,
                 i + !known->indexed);
        const char *const name = names ? names[known->columns[i].rank] : position.text;
        known->named |= strcmp(name, position.text) != 0;
        if (dictionary_add(&known->names[ROLE_FEATURE], span_of(name)) == NOT_FOUND)
            return GB_OUT_OF_MEMORY(error);
    }
    return GB_OK;
}

gb_status schema_name(schema *known, gb_error *error) {
    return known->names[ROLE_FEATURE].count ? GB_OK : name_features(known, NULL, error);
}

static gb_status load_levels(schema *known, const gb_levels *levels, gb_error *error) {
    for (size_t i = 0; levels && i < known->feature_count; i++) {
        if (!levels[i].names) continue;
        if (!known->levels) known->levels = gb_allocate(known->feature_count, sizeof(categories));
        if (!known->levels) return GB_OUT_OF_MEMORY(error);
        GB_TRY(categories_adopt(&known->levels[i], levels[i].names, levels[i].count, error));
    }
    return GB_OK;
}

gb_status schema_load(schema *known, const gb_model_info *model, gb_error *error) {
    const gb_names *const names = model->names;
    const char *const columns = schema_attribute(model, COLUMNS_KEY);
    known->feature_count = model->forest->features;
    known->indexed = columns && strcmp(columns, INDEXED_COLUMNS) == 0;
    known->imported = schema_attribute(model, "source") != NULL;
    known->has_bounds = strcmp(model->objective, BOUNDS_OBJECTIVE) == 0;
    if (columns && !known->indexed) GB_TRY(parse_columns(known, columns, error));
    GB_TRY(load_role_names(known, model, error));
    if (names->features) GB_TRY(name_features(known, names->features, error));
    GB_TRY(load_levels(known, names->levels, error));
    return categories_adopt(&known->classes, names->classes, names->class_count, error);
}

void schema_destroy(schema *known) {
    gb_release(known->columns);
    for (column_role role = 0; role < ROLE_COUNT; role++)
        dictionary_destroy(&known->names[role]);
    for (size_t i = 0; known->levels && i < known->feature_count; i++)
        categories_destroy(&known->levels[i]);
    gb_release(known->levels);
    categories_destroy(&known->classes);
}
