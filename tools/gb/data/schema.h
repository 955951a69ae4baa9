/* What a model remembers of its training table. docs/command.md describes the attributes. */
#ifndef GB_DATA_SCHEMA_H
#define GB_DATA_SCHEMA_H

#include "data/categories.h"
#include "gb.h"
#include "table/value.h"

/* A headerless table to score may lack the columns of the first few roles, short of the offset. */
typedef enum column_role {
    ROLE_LABEL,
    ROLE_WEIGHT,
    ROLE_GROUP,
    ROLE_IGNORED,
    ROLE_OFFSET,
    ROLE_FEATURE,
    ROLE_COUNT
} column_role;

extern const char *const role_names[ROLE_FEATURE];

/* Of the attributes that hold a schema. */
#define SCHEMA_PREFIX "table."

/* The objective whose two labels are the bounds of one time. */
#define BOUNDS_OBJECTIVE "survival:aft"

typedef struct schema_column {
    column_role role;
    uint32_t rank;   /* Among the columns of its role; zero if it is ignored. */
    value_type type; /* Of a feature; VALUE_MISSING if the model does not say. */
} schema_column;

/* All zeros is an empty one. */
typedef struct schema {
    schema_column *columns; /* Only the features, for a model that was not trained from a table. */
    size_t count, feature_count;
    dictionary names[ROLE_COUNT]; /* Of each role's columns, by rank. */
    bool named;                   /* Whether any feature's name is more than its position. */
    bool indexed;                 /* Whether the features are the indices of a LIBSVM file. */
    bool imported;                /* From another library, which had its own way with dates. */
    categories *levels;           /* For each feature, and empty unless it has names; or NULL. */
    categories classes;           /* Empty if the labels are numbers. */
    bool has_bounds;              /* Whether the second label is the upper bound of the first. */
} schema;

/* A model that has no names may have very many features, so they are left to schema_name. `known`
 * is to be destroyed whatever the result. */
GB_MUST_USE gb_status schema_load(schema *known, const gb_model_info *model, gb_error *error);
void schema_destroy(schema *known);

/* Describes the features, if that is still to do, under names that give their positions. */
GB_MUST_USE gb_status schema_name(schema *known, gb_error *error);

/* NULL for a feature whose values are numbers. */
static inline const categories *schema_levels(const schema *known, size_t feature) {
    return known->levels && known->levels[feature].names.count ? &known->levels[feature] : NULL;
}

/* NULL if the model has no such attribute. */
const char *schema_attribute(const gb_model_info *model, const char *key);

/* A schema as a dataset takes it, borrowing its text. All zeros is an empty one. */
typedef struct description {
    gb_names names;
    gb_levels *levels;
    gb_attribute *attributes;
    dictionary keys;
    char *columns;
} description;

GB_MUST_USE gb_status schema_describe(const schema *known, description *made, gb_error *error);
void description_destroy(description *made);

#endif
