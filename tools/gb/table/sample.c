#include "table/sample.h"

#include "base/limits.h"
#include "base/memory.h"
#include "gb_support.h"

static gb_status take_record(sample *rows, scanner *cursor, gb_error *error) {
    if (!gb_reserve(&rows->records, &rows->capacity, rows->count + 1, sizeof *rows->records))
        return GB_OUT_OF_MEMORY(error);
    record *const taken = &rows->records[rows->count++];
    *taken = (record){.start = cursor->at, .first = rows->field_count};
    for (bool more = true; more;) {
        if (taken->count == GB_MOST_COLUMNS)
            return GB_FAIL(error, GB_ERROR_FORMAT,
                           "the table has more than %d columns, which is the limit",
                           GB_MOST_COLUMNS);
        if (!gb_reserve(&rows->fields, &rows->field_capacity, rows->field_count + 1,
                        sizeof *rows->fields))
            return GB_OUT_OF_MEMORY(error);
        field next;
        more = scanner_next(cursor, &next);
        rows->fields[rows->field_count++] = next.text;
        taken->count++;
        if (next.text.length > 0) taken->extent = taken->count;
    }
    return GB_OK;
}

bool sample_is_full(const sample *rows, size_t most) {
    enum { ENOUGH_RECORDS = 30, ENOUGH_FIELDS = 100000 };
    return rows->count >= most ||
           rows->field_count > (rows->count < ENOUGH_RECORDS ? 2 * GB_MOST_COLUMNS : ENOUGH_FIELDS);
}

gb_status sample_extend(sample *rows, scanner cursor, size_t most, gb_error *error) {
    while (cursor.at < cursor.end && !sample_is_full(rows, most))
        if (!scanner_skip_empty(&cursor)) GB_TRY(take_record(rows, &cursor, error));
    if (rows->count > 0) rows->records[rows->count - 1].is_last = true;
    return GB_OK;
}

gb_status sample_take(sample *rows, scanner cursor, size_t most, gb_error *error) {
    rows->count = rows->field_count = 0;
    return sample_extend(rows, cursor, most, error);
}

void sample_destroy(sample *rows) {
    gb_release(rows->records);
    gb_release(rows->fields);
}
