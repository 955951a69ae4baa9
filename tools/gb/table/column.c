#include "table/column.h"

#include "gb_support.h"

#include <ctype.h>

/* With fewer different values than this, their being all different shows nothing. */
enum { MANY_VALUES = 20 };

typedef struct tally {
    size_t of_type[VALUE_MISSING + 1];
    size_t filled;
    size_t repeats; /* Of the first cell of text. */
    size_t with_units, whole_numbers, totals;
} tally;

/* Perhaps with the ".0" that a column of floats gives it. */
static bool is_whole_number(span text) {
    if (text.length > 2 && memcmp(text.text + text.length - 2, ".0", 2) == 0) text.length -= 2;
    for (size_t i = 0; i < text.length; i++)
        if (!isdigit((unsigned char)text.text[i])) return false;
    return true;
}

bool column_says_total(span cell) {
    static const char *const words[] = {"total", "totals", "total:", "grand total", "sum", NULL};
    return span_is_among(cell, words);
}

static void tally_cell(tally *counts, table_column *column, const table_options *options,
                       span text) {
    const value_type type = value_classify(options, text, &column->seen);
    counts->of_type[type]++;
    counts->filled += type != VALUE_MISSING;
    counts->whole_numbers += type == VALUE_NUMBER && is_whole_number(text);
    if (type != VALUE_TEXT) return;
    counts->totals += column_says_total(text);
    counts->with_units += value_has_unit(text);
    if (column->example.text)
        counts->repeats += span_equals(text, column->example);
    else
        column->example = text;
}

/* A few stray words, or one word many times, leave a column of values what it is, so that reading
 * it reports them. Only a real mixture is text. */
static value_type prevailing_type(const tally *counts) {
    value_type best = VALUE_NUMBER;
    for (value_type type = 0; type < VALUE_TEXT; type++)
        if (counts->of_type[type] > counts->of_type[best]) best = type;
    const size_t values = counts->of_type[best];
    const size_t strays = counts->of_type[VALUE_TEXT] - counts->repeats;
    return strays <= GB_MAX(values / 10, GB_MIN(values, 2)) ? best : VALUE_TEXT;
}

static bool counts_rows(const sample *rows, size_t first, size_t index) {
    double previous = 0;
    for (size_t row = first; row < rows->count; row++) {
        const span text = sample_field(rows, row, index);
        double value;
        if (!number_parse(text.text, text.text + text.length, &value) ||
            (row > first && value != previous + 1))
            return false;
        previous = value;
    }
    return true;
}

/* Such as "id", "customer_id" and "PassengerId"; and what pandas and R call their row numbers.
 * "USERID" is like "PAID", and so needs its values to count the rows. */
static bool names_identifier(const char *heading, const sample *rows, size_t first, size_t index) {
    static const char *const names[] = {"", "id", "index", "rownames", "uuid", "Unnamed: 0", NULL};
    const span name = span_of(heading);
    if (span_is_among(name, names)) return true;
    if (name.length < 3 || strcasecmp(heading + name.length - 2, "id") != 0) return false;
    const char before = heading[name.length - 3];
    return strchr("_-. ", before) ||
           (islower((unsigned char)before) && heading[name.length - 2] == 'I') ||
           (rows->count - first >= MANY_VALUES && counts_rows(rows, first, index));
}

/* Each of several files may end in its own totals. */
static bool has_inner_total(const sample *rows, size_t first, size_t index) {
    for (size_t row = first; row < rows->count; row++)
        if (!rows->records[row].is_last && column_says_total(sample_field(rows, row, index)))
            return true;
    return false;
}

static gb_status count_different(const sample *rows, size_t first, size_t index, size_t *count,
                                 gb_error *error) {
    dictionary cells = {0};
    bool whole = true;
    for (size_t row = first; whole && row < rows->count; row++)
        whole = dictionary_add(&cells, sample_field(rows, row, index)) != NOT_FOUND;
    *count = cells.count;
    dictionary_destroy(&cells);
    return whole ? GB_OK : GB_OUT_OF_MEMORY(error);
}

gb_status column_infer(table_column *column, const char *heading, const table_options *options,
                       const sample *rows, size_t first, size_t index, gb_error *error) {
    tally counts = {0};
    for (size_t row = first; row < rows->count; row++)
        tally_cell(&counts, column, options, sample_field(rows, row, index));
    column->type = prevailing_type(&counts);
    column->totals_are_data = counts.totals > 1 && has_inner_total(rows, first, index);

    const bool is_text = column->type == VALUE_TEXT;
    column->has_values = is_text && counts.filled > 2 * counts.of_type[VALUE_TEXT];
    const bool named = heading && names_identifier(heading, rows, first, index);
    if (!is_text && !(named && counts.filled > 1 && counts.whole_numbers == counts.filled))
        return GB_OK;
    size_t different;
    GB_TRY(count_different(rows, first, index, &different, error));
    const bool measured = 2 * counts.with_units > counts.of_type[VALUE_TEXT];
    const bool unique = 20 * different >= 19 * (rows->count - first);
    column->has_units = measured && different >= MANY_VALUES;
    column->is_identifier = unique && (named || (!measured && different >= MANY_VALUES));
    return GB_OK;
}
