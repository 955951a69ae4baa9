#include "table/header.h"

#include "base/memory.h"
#include "gb_support.h"

static span heading_of(const table_reader *input, size_t column) {
    const bool has_one = column < input->width && input->columns[column].has_heading;
    return span_of(has_one ? input->columns[column].name : "");
}

/* SIZE_MAX if the field at `place` is no column. */
static size_t column_of(const table_reader *input, size_t place, span heading) {
    if (span_equals(heading, heading_of(input, place))) return place;
    const int32_t name = dictionary_find(&input->names, heading);
    if (name == NOT_FOUND || place >= input->column_count) return SIZE_MAX;
    const size_t column = input->named_columns[name];
    return input->columns[column].has_heading && !input->columns[column].namesake ? column
                                                                                  : SIZE_MAX;
}

static gb_status reject_heading(const table_reader *input, size_t place, span heading,
                                gb_error *error) {
    const span wanted = heading_of(input, place);
    if (wanted.length == 0)
        return GB_FAIL(error, GB_ERROR_FORMAT, "it has '%s' as a further column %zu",
                       excerpt_of(heading).text, place + 1);
    return GB_FAIL(error, GB_ERROR_FORMAT, "its column %zu is '%s' rather than '%s'", place + 1,
                   excerpt_of(heading).text, excerpt_of(wanted).text);
}

static gb_status match_fields(const table_reader *input, scanner *lines, size_t *order,
                              bool *is_found, gb_error *error) {
    gb_status status = GB_OK;
    bool more = true;
    for (size_t place = 0; more || place < input->width; place++) {
        field cell = {.text = span_of("")};
        if (more) more = scanner_next(lines, &cell);
        const span heading = field_unescape(cell);
        const size_t column = column_of(input, place, heading);
        if (column < input->width && !is_found[column]) {
            order[place] = column;
            is_found[column] = true;
        } else if (heading.length > 0 && status == GB_OK) {
            status = reject_heading(input, place, heading, error);
        }
    }
    return status;
}

gb_status header_match(const table_reader *input, scanner *lines, size_t *order, gb_error *error) {
    bool *const is_found = gb_allocate(input->width, sizeof *is_found);
    if (!is_found) return GB_OUT_OF_MEMORY(error);
    gb_status status = match_fields(input, lines, order, is_found, error);
    for (size_t column = 0; status == GB_OK && column < input->width; column++)
        if (!is_found[column])
            status = GB_FAIL(error, GB_ERROR_FORMAT, "it lacks column %zu, '%s'", column + 1,
                             excerpt_of(heading_of(input, column)).text);
    gb_release(is_found);
    return status;
}
