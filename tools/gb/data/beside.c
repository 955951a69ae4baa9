#include "data/beside.h"

#include "base/memory.h"
#include "gb_support.h"
#include "table/table.h"

#include <limits.h>
#include <math.h>
#include <unistd.h>

typedef struct number_file {
    char path[PATH_MAX + sizeof BESIDE_WEIGHTS];
    table_reader input;
    table_rows rows;
} number_file;

bool beside_exists(const char *table, const char *suffix) {
    char path[PATH_MAX + sizeof BESIDE_WEIGHTS];
    snprintf(path, sizeof path, "%s%s", table, suffix);
    return strcmp(table, "-") != 0 && access(path, F_OK) == 0;
}

static gb_status read_numbers(number_file *file, gb_error *error) {
    const table_options plain = {.delimiter = ',', .decimal_mark = '.', .no_header = true};
    const dictionary no_names = {0};
    GB_TRY(table_open(&file->input, file->path, &plain, &no_names, 1, error));
    if (file->input.column_count != 1)
        return GB_FAIL(error, GB_ERROR_FORMAT, "%s must have one number on each line",
                       file->input.text.input.name);
    table_want_values(&file->input, 0, VALUE_NUMBER);
    do
        GB_TRY(table_read(&file->input, &file->rows, error));
    while (file->rows.fresh > 0);
    return GB_OK;
}

typedef gb_status spreader(const number_file *file, size_t rows, double *values, gb_error *error);

static gb_status spread_groups(const number_file *file, size_t rows, double *groups,
                               gb_error *error) {
    double total = 0;
    for (size_t group = 0, row = 0; group < file->rows.count; group++) {
        const double size = file->rows.values[group];
        if (!(size >= 0) || size != trunc(size))
            return GB_FAIL(error, GB_ERROR_FORMAT, "%s has %g for the size of a group",
                           file->input.text.input.name, size);
        for (total += size; (double)row < total && row < rows; row++)
            groups[row] = (double)group;
    }
    if (total == (double)rows) return GB_OK;
    return GB_FAIL(error, GB_ERROR_FORMAT, "the groups in %s have %.0f rows, but the table has %zu",
                   file->input.text.input.name, total, rows);
}

static gb_status spread_weights(const number_file *file, size_t rows, double *weights,
                                gb_error *error) {
    if (file->rows.count != rows)
        return GB_FAIL(error, GB_ERROR_FORMAT, "%s has %zu weights, but the table has %zu rows",
                       file->input.text.input.name, file->rows.count, rows);
    memcpy(weights, file->rows.values, rows * sizeof *weights);
    return GB_OK;
}

static gb_status read_beside(const char *table, const char *suffix, spreader *spread, size_t rows,
                             double *values, gb_error *error) {
    number_file *const file = gb_allocate(1, sizeof *file);
    if (!file) return GB_OUT_OF_MEMORY(error);
    snprintf(file->path, sizeof file->path, "%s%s", table, suffix);
    gb_status status = read_numbers(file, error);
    if (status == GB_OK) status = spread(file, rows, values, error);
    table_close(&file->input);
    table_rows_destroy(&file->rows);
    gb_release(file);
    return status;
}

gb_status beside_read_groups(const char *table, size_t rows, double *groups, gb_error *error) {
    return read_beside(table, BESIDE_GROUPS, spread_groups, rows, groups, error);
}

gb_status beside_read_weights(const char *table, size_t rows, double *weights, gb_error *error) {
    return read_beside(table, BESIDE_WEIGHTS, spread_weights, rows, weights, error);
}
