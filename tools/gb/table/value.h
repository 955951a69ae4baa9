/* What the text of one cell means. */
#ifndef GB_TABLE_VALUE_H
#define GB_TABLE_VALUE_H

#include "gb_types.h"
#include "table/options.h"
#include "text/number.h"

/* Of a cell, or of a column. Every type before VALUE_TEXT reads as a number. */
typedef enum value_type {
    VALUE_NUMBER,
    VALUE_BOOLEAN,
    VALUE_DATE,
    VALUE_TEXT,
    VALUE_MISSING
} value_type;

extern const char *const value_type_names[VALUE_MISSING];

/* Counts of the cells that can be read in one way but not in the other. */
typedef struct evidence {
    uint32_t decimal_point, decimal_comma;
    uint32_t day_first, month_first;
} evidence;

/* The type of `text` under any decimal mark and order of dates. Adds to `*seen` what it shows. */
value_type value_classify(const table_options *options, span text, evidence *seen);

bool value_is_missing(const table_options *options, span text);

/* Whether `text` is a number with a unit or a currency sign. */
bool value_has_unit(span text);

/* Reads `text` as `type`, giving NaN if it is missing. On failure `error` has the rest of a
 * sentence whose subject is the text. */
GB_MUST_USE gb_status value_read(const table_options *options, value_type type, span text,
                                 double *value, gb_error *error);

typedef struct numeral {
    double value;
    char text[NUMBER_MAX_LENGTH + 1];
} numeral;

/* Gives a number or a boolean its one plain spelling. Returns false for any other text, and for a
 * number so long that it could be mistaken for its neighbour. */
bool value_spell(const table_options *options, span text, numeral *spelled);

/* Whether value_read agrees with number_parse on every number that the latter reads whole. */
bool value_numbers_are_plain(const table_options *options);

#endif
