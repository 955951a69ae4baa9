/* What a model remembers of its training table, and how a table to score is matched to it. */
#ifndef GB_DATA_SCHEMA_H
#define GB_DATA_SCHEMA_H

#include "gb.h"
#include "table/table.h"

/* A headerless table to score may lack the columns of the first one, two or three roles. */
typedef enum column_role { ROLE_LABEL, ROLE_WEIGHT, ROLE_IGNORED, ROLE_FEATURE } column_role;

/* The attributes of a model. The first has a word for each column of the training table: its role,
 * or for a feature its type. The second is the label's name. */
#define SCHEMA_COLUMNS "table.columns"
#define SCHEMA_LABEL "table.label"

/* The value of SCHEMA_COLUMNS, to be released with gb_release; NULL if memory ran out. */
char *schema_describe(const table_reader *input, const column_role *roles);

typedef struct schema_column {
    column_role role;
    value_type type; /* Of a feature; VALUE_MISSING if the model does not say. */
} schema_column;

typedef struct schema {
    schema_column *columns; /* Only the features, for a model that was not trained from a table. */
    size_t count;
    dictionary features; /* Their names, which are positional if the model has none. */
    bool named;          /* Whether any of those names is more than a position. */
} schema;

/* `known` starts as zeros, and is to be destroyed whatever the result. */
GB_MUST_USE gb_status schema_load(schema *known, const gb_model_info *model, gb_error *error);
void schema_destroy(schema *known);

/* Asks `input` for the values of the model's features, in the model's order. Columns match by name
 * if both sides have names, and otherwise by position. */
GB_MUST_USE gb_status schema_bind(const schema *known, table_reader *input, bool *by_name,
                                  gb_error *error);

#endif
