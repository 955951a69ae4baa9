#include "table/layout.h"

#include "base/memory.h"
#include "gb_support.h"
#include "table/value.h"
#include "text/number.h"

static size_t head_count(const sample *rows) {
    return GB_MIN(rows->count, SAMPLE_HEAD);
}

static value_type type_of(const table_options *options, span text) {
    evidence unused = {0};
    return value_classify(options, text, &unused);
}

/* The most common width above one, and how many records of the head have it. */
static size_t usual_width(const sample *rows, size_t *votes) {
    size_t width = 1;
    *votes = 0;
    for (size_t i = 0; i < head_count(rows); i++) {
        const size_t count = rows->records[i].count;
        size_t same = 0;
        for (size_t j = 0; j < head_count(rows) && count > 1; j++)
            same += rows->records[j].count == count;
        if (same < *votes || (same == *votes && count <= width)) continue;
        width = count;
        *votes = same;
    }
    return width;
}

/* ---- The delimiter -------------------------------------------------------------------------- */

void layout_skip_preamble(table_options *options, scanner *lines) {
    for (uint32_t i = 0; i < options->skipped_lines && lines->at < lines->end; i++)
        scanner_skip_line(lines);
    const char *const at = lines->at;
    if (lines->end - at < 6 || memcmp(at, "sep=", 4) != 0 || !strchr(",;|\t", at[4]) ||
        !is_line_end(at[5]))
        return;
    if (!options->delimiter) options->delimiter = at[4];
    scanner_skip_line(lines);
}

/* Even records decide. The share of fields that are not text breaks a tie, as for "1,5;2,5". */
static double delimiter_score(const table_options *options, const sample *rows) {
    size_t votes, readable = 0;
    usual_width(rows, &votes);
    if (votes == 0) return 0;
    const size_t judged = GB_MIN(rows->field_count, 1000);
    for (size_t i = rows->field_count - judged; i < rows->field_count; i++)
        readable += type_of(options, rows->fields[i]) != VALUE_TEXT;
    return ((double)votes + (double)readable / (double)(judged + 1)) / (double)rows->count;
}

gb_status layout_find_delimiter(table_options *options, scanner text, sample *scratch,
                                gb_error *error) {
    double best = 0;
    options->delimiter = ',';
    while (text.at < text.end && is_line_end(*text.at))
        text.at++;
    for (const char *candidate = "\t;,|"; *candidate; candidate++) {
        text.delimiter = *candidate;
        GB_TRY(sample_take(scratch, text, 30, error));
        const double score = delimiter_score(options, scratch);
        if (score <= best) continue;
        best = score;
        options->delimiter = *candidate;
    }
    return GB_OK;
}

/* ---- The header ----------------------------------------------------------------------------- */

/* A header shows itself by having words where the rows below have values. */
typedef struct survey {
    const table_options *options;
    const sample *rows;
    const dictionary *expected;
    size_t width, extent; /* Of the usual records. */
    bool *telling;        /* For each column, whether a word in it is out of place. */
} survey;

typedef struct profile {
    size_t expected, filled; /* Cells that are expected names; cells that are not missing. */
    size_t words, values;    /* Cells of each kind in the telling columns. */
    bool fits;
} profile;

static void find_telling_columns(survey *head) {
    const sample *const rows = head->rows;
    bool any = false;
    for (size_t column = 0; column < head->width; column++) {
        size_t words = 0, values = 0;
        for (size_t row = 0; row < head_count(rows); row++) {
            if (rows->records[row].count != head->width) continue;
            const value_type type = type_of(head->options, sample_field(rows, row, column));
            words += type == VALUE_TEXT;
            values += type < VALUE_TEXT;
            head->extent = GB_MAX(head->extent, rows->records[row].extent);
        }
        head->telling[column] = values > 0 && 4 * values >= words;
        any |= head->telling[column];
    }
    if (!any) memset(head->telling, true, head->width);
}

static profile profile_of(const survey *head, size_t row) {
    const record *const line = &head->rows->records[row];
    profile found = {.fits = line->count >= head->extent && line->extent <= head->width};
    for (size_t column = 0; column < line->count; column++) {
        const span text = sample_field(head->rows, row, column);
        const value_type type = type_of(head->options, text);
        const bool telling = column < head->width && head->telling[column];
        found.expected +=
            type == VALUE_TEXT && dictionary_find_any_case(head->expected, text) != NOT_FOUND;
        found.filled += type != VALUE_MISSING;
        found.words += telling && type == VALUE_TEXT;
        found.values += telling && type < VALUE_TEXT;
    }
    return found;
}

static bool is_likelier_header(profile a, profile b) {
    if (a.expected != b.expected) return a.expected > b.expected;
    return a.fits != b.fits ? a.fits : a.words > b.words;
}

/* Returns the profile of the likeliest header and sets `*row`, or returns zeros if there is none.
 * Below a record that looks like data, only an expected name can mark a header. */
static profile find_header(const survey *head, size_t *row) {
    profile best = {0};
    bool below_data = false;
    for (size_t i = 0; i < head_count(head->rows); i++) {
        const profile line = profile_of(head, i);
        const bool wordy = line.words > 0 && 2 * line.filled > head->extent;
        const bool plausible = below_data ? line.expected > 0 && wordy : line.expected > 0 || wordy;
        if (plausible && is_likelier_header(line, best)) {
            best = line;
            *row = i;
        }
        below_data |= line.fits && line.words == 0 && line.values > 0;
        if (below_data && best.fits) break;
    }
    return best;
}

/* A lone piece of text. Padded with delimiters, it may also be a row with only its name filled in.
 */
static bool is_title(const survey *head, size_t row) {
    const record *const line = &head->rows->records[row];
    return line->extent == 1 && head->extent > 1 &&
           (line->count == 1 || head->telling[0] || head->options->header) &&
           type_of(head->options, sample_field(head->rows, row, 0)) == VALUE_TEXT;
}

/* Whether a record reads 0, 1, 2 and so on, or is a run of years, as a header of numbers does. */
static bool counts_up(const survey *head, size_t row) {
    double first = 0;
    size_t count = 0;
    for (size_t column = 0; column < head->extent; column++) {
        const span text = sample_field(head->rows, row, column);
        double value;
        if (number_parse(text.text, text.text + text.length, &value) != text.text + text.length)
            continue;
        if (count == 0) first = value;
        if (value != first + (double)count++) return false;
    }
    return count >= 3 && (first == 0 || (first >= 1900 && first <= 2100));
}

/* The words of a record that come again lower in their columns, as categories do and names do not.
 */
static size_t count_recurring(const survey *head, size_t row) {
    size_t count = 0;
    for (size_t column = 0; column < head->extent; column++) {
        const span text = sample_field(head->rows, row, column);
        if (type_of(head->options, text) != VALUE_TEXT) continue;
        size_t below = row + 1;
        while (below < head->rows->count &&
               !span_equals(text, sample_field(head->rows, below, column)))
            below++;
        count += below < head->rows->count;
    }
    return count;
}

/* Returns false if the record that it settles on could be a header or data. */
static bool place_header(const survey *head, layout *found) {
    found->first = 0;
    while (found->first + 1 < head_count(head->rows) && is_title(head, found->first))
        found->first++;
    found->has_header = head->options->header;
    if (head->options->header || head->options->no_header) return true;

    const profile header = find_header(head, &found->first);
    found->has_header = header.filled > 0;
    if (!found->has_header) return !counts_up(head, found->first);
    if (header.expected > 0) return true;
    return header.values == 0 && count_recurring(head, found->first) == 0;
}

gb_status layout_find(const table_options *options, const sample *rows, const dictionary *expected,
                      layout *found, gb_error *error) {
    size_t votes;
    survey head = {
        .options = options, .rows = rows, .expected = expected, .width = usual_width(rows, &votes)};
    head.telling = gb_allocate(head.width, sizeof *head.telling);
    if (!head.telling) return GB_OUT_OF_MEMORY(error);
    find_telling_columns(&head);
    const bool certain = place_header(&head, found);
    gb_release(head.telling);
    if (!certain)
        return GB_FAIL(error, GB_ERROR_FORMAT,
                       "could be a header or a row of data; pass --header or --no-header");

    found->columns = head.extent;
    for (size_t row = found->first; row < rows->count; row++)
        if (rows->records[row].count == head.width)
            found->columns = GB_MAX(found->columns, rows->records[row].extent);
    const record *const first = &rows->records[found->first];
    if (found->has_header)
        found->columns = GB_MAX(first->extent, GB_MIN(found->columns, first->count));
    found->width = GB_MAX(found->columns, head.width);
    return GB_OK;
}
