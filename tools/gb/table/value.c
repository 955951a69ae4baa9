#include "table/value.h"

#include "gb_support.h"
#include "table/date.h"

#include <ctype.h>
#include <math.h>

const char *const value_type_names[VALUE_MISSING] = {"number", "boolean", "date", "text"};

/* ---- Numbers as people write them ----------------------------------------------------------- */

static bool take_prefix(span *text, const char *prefix) {
    const size_t length = strlen(prefix);
    if (text->length < length || memcmp(text->text, prefix, length) != 0) return false;
    *text = (span){text->text + length, text->length - length};
    return true;
}

static bool take_any_prefix(span *text, const char *const *prefixes) {
    while (*prefixes && !take_prefix(text, *prefixes))
        prefixes++;
    return *prefixes != NULL;
}

static size_t copy_digits(span *text, char **target) {
    size_t count = 0;
    for (; count < text->length && isdigit((unsigned char)text->text[count]); count++)
        *(*target)++ = text->text[count];
    *text = (span){text->text + count, text->length - count};
    return count;
}

/* Copies the digits before the decimal mark. Returns false if they are wrongly grouped. */
static bool copy_whole_part(span *text, char mark, char **target) {
    const char *const separators[] = {
        mark == '.' ? "," : ".", " ", "'", "\u00a0", "\u2009", "\u202f", NULL};
    const char *const first = *target;
    const size_t leading = copy_digits(text, target);
    if (leading == 0 || leading > 3 || *first == '0') return true;
    while (text->length > 0 && *text->text != mark && take_any_prefix(text, separators))
        if (copy_digits(text, target) != 3) return false;
    return true;
}

/* Reads a number that has `mark` for its decimal mark, and perhaps its thousands set apart. */
static bool read_marked(span text, char mark, double *value) {
    char plain[400], *end = plain;
    if (text.length >= sizeof plain) return false;
    if (take_prefix(&text, "-") || take_prefix(&text, "\u2212"))
        *end++ = '-';
    else if (take_prefix(&text, "+") && take_prefix(&text, "-"))
        return false;
    if (!copy_whole_part(&text, mark, &end)) return false;
    for (size_t i = 0; i < text.length; i++, end++) {
        if (text.text[i] == '.' && mark != '.') return false;
        *end = text.text[i];
        if (*end == mark) *end = '.';
    }
    return number_parse(plain, end, value) == end;
}

/* Where commas separate the fields, a point is all but certain to be the decimal mark. */
static bool point_is_decimal(const table_options *options) {
    return options->decimal_mark ? options->decimal_mark == '.' : options->delimiter == ',';
}

static gb_status read_number(const table_options *options, span text, double *value,
                             gb_error *error) {
    const char mark = options->decimal_mark;
    if (mark && read_marked(text, mark, value)) return GB_OK;

    double other;
    const bool point = read_marked(text, '.', value), comma = read_marked(text, ',', &other);
    if (!point && !comma)
        return GB_FAIL(error, GB_ERROR_FORMAT,
                       "is not a number; correct it, pass it to --na if it stands for a missing "
                       "value, or train with the column in --categorical");
    if (mark || !point)
        return GB_FAIL(
            error, GB_ERROR_FORMAT,
            "has a decimal %s, unlike the rest of the table; correct it, or pass --decimal %s",
            point ? "point" : "comma", point ? "point" : "comma");
    const bool settled = point_is_decimal(options) && !memchr(text.text, ',', text.length);
    if (!comma || settled || *value == other || isnan(other)) return GB_OK;
    return GB_FAIL(error, GB_ERROR_FORMAT,
                   "could be %.15g or %.15g; pass --decimal point for the first or --decimal comma "
                   "for the second",
                   *value, other);
}

bool value_numbers_are_plain(const table_options *options) {
    double value;
    for (size_t i = 0; i < options->missing_words.count; i++)
        if (read_marked(span_of(options->missing_words.words[i]), '.', &value)) return false;
    return point_is_decimal(options);
}

bool value_has_unit(span text) {
    static const char *const currencies[] = {"$", "\u20ac", "\u00a3", "\u00a5", NULL};
    take_prefix(&text, "-");
    take_any_prefix(&text, currencies);
    size_t digits = 0, at = 0;
    for (; at < text.length && strchr("0123456789.,' ", text.text[at]); at++)
        digits += isdigit((unsigned char)text.text[at]) != 0;
    for (; at + 1 < text.length; at++) /* A unit may end in a digit, as m2 does. */
        if (isdigit((unsigned char)text.text[at])) return false;
    return digits > 0;
}

/* ---- Other types ---------------------------------------------------------------------------- */

bool value_is_missing(const table_options *options, span text) {
    static const char *const words[] = {"NA",   "?",    "null", "NaN", "N/A", "None",
                                        "#N/A", "<NA>", "NaT",  "\\N", NULL};
    if (text.length == 0 || dictionary_find(&options->missing_words, text) != NOT_FOUND)
        return true;
    return !isdigit((unsigned char)text.text[text.length - 1]) && span_is_among(text, words);
}

static bool read_truth(span text, double *value) {
    const bool is_true = span_equals_any_case(text, span_of("true"));
    *value = is_true;
    return is_true || span_equals_any_case(text, span_of("false"));
}

static gb_status read_boolean(span text, double *value, gb_error *error) {
    if (read_truth(text, value) || (read_marked(text, '.', value) && (*value == 0 || *value == 1)))
        return GB_OK;
    return GB_FAIL(error, GB_ERROR_FORMAT, "is neither true nor false");
}

static gb_status read_date(date_order order, span text, double *value, gb_error *error) {
    const date_result result = date_parse(text, order != DATES_MONTH_FIRST, value);
    if (result == DATE_VALID && order != DATES_UNDECIDED) return GB_OK;

    double swapped;
    const date_result other = date_parse(text, order == DATES_MONTH_FIRST, &swapped);
    if (result == DATE_SHORT_YEAR || other == DATE_SHORT_YEAR)
        return GB_FAIL(error, GB_ERROR_FORMAT,
                       "leaves its century open; write years with four digits");
    if (result == DATE_INVALID && other == DATE_INVALID)
        return GB_FAIL(error, GB_ERROR_FORMAT,
                       "is not a date such as 2024-01-31; correct it, or if it stands for a "
                       "missing value, pass it to --na");
    if (order != DATES_UNDECIDED)
        return GB_FAIL(error, GB_ERROR_FORMAT,
                       "has its day and month the other way round from the rest of the table; "
                       "correct it, or see --dates");
    if (result == DATE_INVALID) *value = swapped;
    if (other == DATE_INVALID || *value == swapped) return GB_OK;
    return GB_FAIL(error, GB_ERROR_FORMAT,
                   "could have its day or its month first; pass --dates dmy or --dates mdy");
}

gb_status value_read(const table_options *options, value_type type, span text, double *value,
                     gb_error *error) {
    *value = NAN;
    if (value_is_missing(options, text)) return GB_OK;
    switch (type) {
    case VALUE_BOOLEAN: return read_boolean(text, value, error);
    case VALUE_DATE: return read_date(options->dates, text, value, error);
    default: return read_number(options, text, value, error);
    }
}

bool value_spell(const table_options *options, span text, numeral *spelled) {
    gb_error unused;
    if (!read_truth(text, &spelled->value) &&
        (text.length == 0 || !isdigit((unsigned char)text.text[text.length - 1]) ||
         read_number(options, text, &spelled->value, &unused) != GB_OK))
        return false;
    *number_format(spelled->text, spelled->value) = '\0';
    return fabs(spelled->value) < 1e15;
}

value_type value_classify(const table_options *options, span text, evidence *seen) {
    if (value_is_missing(options, text)) return VALUE_MISSING;

    double value;
    const bool point = read_marked(text, '.', &value), comma = read_marked(text, ',', &value);
    seen->decimal_point += point && !comma;
    seen->decimal_comma += comma && !point;
    if (point || comma) return VALUE_NUMBER;
    if (read_truth(text, &value)) return VALUE_BOOLEAN;

    const bool day_first = date_parse(text, true, &value) != DATE_INVALID;
    const bool month_first = date_parse(text, false, &value) != DATE_INVALID;
    seen->day_first += day_first && !month_first;
    seen->month_first += month_first && !day_first;
    return day_first || month_first ? VALUE_DATE : VALUE_TEXT;
}
