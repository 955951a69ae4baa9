#include "draw/table.h"

#include "gb_route.h"

#include <inttypes.h>

typedef enum cut_style {
    CUTS_OF_DOUBLES,
    CUTS_OF_FLOATS,
    CUTS_WHOLE,
    CUTS_ADJACENT_DOUBLES,
    CUTS_ADJACENT_FLOATS,
    CUTS_SUBNORMAL_DOUBLES,
    CUTS_SUBNORMAL_FLOATS,
    CUTS_VAST, /* From minus to plus infinity. */
} cut_style;

/* Of each thousand values of a feature. */
typedef struct column_habits {
    uint32_t missing, special, constant;
} column_habits;

/* Rises with `index`. */
static double draw_cut(check_trial *trial, cut_style style, uint32_t index, uint32_t count) {
    const double centred = index - floor(count / 2.0);
    switch (style) {
    case CUTS_OF_DOUBLES: return (centred + check_uniform(trial, 0, 0.9)) / 16;
    case CUTS_OF_FLOATS: return (float)((centred + check_uniform(trial, 0, 0.9)) / 16);
    case CUTS_WHOLE: return index;
    case CUTS_ADJACENT_DOUBLES: return 1.5 + centred * DBL_EPSILON;
    case CUTS_ADJACENT_FLOATS: return -1.5 + centred * FLT_EPSILON;
    case CUTS_SUBNORMAL_DOUBLES: return centred * DBL_TRUE_MIN;
    case CUTS_SUBNORMAL_FLOATS: return centred * FLT_TRUE_MIN;
    default:
        if (index == 0 || index == count - 1) return index ? INFINITY : -INFINITY;
        return copysign(exp2(fabs(centred) * 400 / count), centred);
    }
}

static uint32_t draw_cuts(check_trial *trial, uint32_t most, double *cuts) {
    const uint32_t counts[] = {most, most, check_between(trial, 0, most), GB_MIN(most, 17),
                               check_between(trial, 0, GB_MIN(most, 3))};
    const uint32_t count = trial->timed ? most : CHECK_PICK(trial, counts);
    const uint32_t styles = check_one_in(trial, 2) ? CUTS_WHOLE + 1 : CUTS_VAST + 1;
    const cut_style style = trial->timed ? CUTS_OF_FLOATS : check_below(trial, styles);
    for (uint32_t index = 0; index < count; index++)
        cuts[index] = draw_cut(trial, style, index, count);
    return count;
}

static double draw_special(check_trial *trial, double missing) {
    const double magnitudes[] = {0,       0,        DBL_TRUE_MIN, FLT_TRUE_MIN,  1e-40,  FLT_MIN,
                                 0.5,     1,        GB_ZERO_BAND, 1.0000001e-35, 0x1p32, FLT_MAX,
                                 DBL_MAX, INFINITY, INFINITY};
    if (check_one_in(trial, 8)) return nextafter(missing, 1);
    const double magnitude = CHECK_PICK(trial, magnitudes);
    return check_one_in(trial, 2) ? magnitude : -magnitude;
}

static double draw_near(check_trial *trial, double cut) {
    switch (check_below(trial, 6)) {
    case 0: return cut;
    case 1: return nextafter(cut, INFINITY);
    case 2: return nextafter(cut, -INFINITY);
    case 3: return nextafterf((float)cut, INFINITY);
    case 4: return nextafterf((float)cut, -INFINITY);
    default: return (float)cut;
    }
}

static void draw_column(check_trial *trial, const check_table *table, uint32_t feature,
                        double *column) {
    static const column_habits kinds[] = {{0, 0, 0},    {0, 0, 0},     {0, 50, 0},
                                          {30, 50, 0},  {100, 100, 0}, {400, 20, 0},
                                          {10, 0, 970}, {0, 0, 900},   {1000, 0, 0}};
    const uint32_t kind = check_below(trial, GB_COUNT_OF(kinds) - (feature < 4));
    const column_habits habits = kinds[trial->timed ? 0 : kind];
    const double missing = table->cuts.missing;
    uint32_t count;
    const double *const cuts = check_table_cuts(table, feature, &count);
    const double constant = count ? cuts[check_below(trial, count)] : 1;

    for (size_t row = 0; row < table->rows; row++) {
        const uint32_t lot = check_below(trial, 1000);
        double value = constant;
        if (lot < habits.missing) {
            value = lot % 2 ? missing : copysign(NAN, lot % 4 - 1.0);
        } else if (lot < habits.missing + habits.special) {
            value = draw_special(trial, missing);
        } else if (lot < 1000 - habits.constant && count > 0) {
            value = draw_near(trial, cuts[check_below(trial, count)]);
        }
        column[row * table->cuts.features] = table->type == GB_FLOAT32 ? (float)value : value;
    }
}

check_table check_draw_table(check_trial *trial, uint32_t rows, uint32_t features,
                             uint32_t most_cuts) {
    static const double markers[] = {NAN, NAN, NAN, 0, -999, 0.1};
    uint64_t *const starts = check_allocate(trial, features + 1, sizeof *starts);
    double *const cuts = check_allocate(trial, (size_t)features * most_cuts, sizeof *cuts);
    double *const values = check_allocate(trial, (size_t)rows * features, sizeof *values);
    const double missing = trial->timed ? NAN : CHECK_PICK(trial, markers);
    const gb_type type = trial->timed || check_one_in(trial, 2) ? GB_FLOAT32 : GB_FLOAT64;
    const check_table table = {
        {sizeof table.cuts, features, starts, cuts, missing}, rows, type, values};

    for (uint32_t feature = 0; feature < features; feature++) {
        double *const own_cuts = cuts + starts[feature];
        uint32_t count;
        if (feature > 0 && !trial->timed && check_one_in(trial, 6)) {
            const uint32_t twin = check_below(trial, check_one_in(trial, 2) ? 1 : feature);
            const double *const twin_cuts = check_table_cuts(&table, twin, &count);
            memcpy(own_cuts, twin_cuts, count * sizeof *cuts);
            starts[feature + 1] = starts[feature] + count;
            for (size_t row = 0; row < rows; row++)
                values[row * features + feature] = values[row * features + twin];
        } else {
            do
                count = draw_cuts(trial, most_cuts, own_cuts);
            while (feature == 0 && count < most_cuts);
            starts[feature + 1] = starts[feature] + count;
            draw_column(trial, &table, feature, values + feature);
        }
    }
    check_describe(trial, "%" PRIu32 " x %" PRIu32 " %s, up to %" PRIu32 " cuts, missing %g", rows,
                   features, type == GB_FLOAT32 ? "float32" : "float64", most_cuts, missing);
    return table;
}

check_table check_draw_rows(check_trial *trial, const check_table *like, uint32_t rows) {
    double *const values =
        check_allocate(trial, (size_t)rows * like->cuts.features, sizeof *values);
    const check_table table = {like->cuts, rows, like->type, values};
    for (uint32_t feature = 0; feature < table.cuts.features; feature++)
        draw_column(trial, &table, feature, values + feature);
    return table;
}

check_table check_table_dense_part(check_trial *trial, const check_table *table) {
    const size_t features = table->cuts.features, cells = features * table->rows;
    double *const values = check_allocate(trial, cells, sizeof *values);
    size_t count = 0;
    for (size_t cell = 0; cell < cells; cell++)
        if (!gb_is_listed(table->listing, (uint32_t)(cell % features)))
            values[count++] = table->values[cell];
    return (check_table){
        {.features = (uint32_t)(count / table->rows)}, table->rows, table->type, values};
}

const double *check_table_cuts(const check_table *table, uint32_t feature, uint32_t *count) {
    *count = gb_bin_count(&table->cuts, feature) - 2;
    return table->cuts.values + table->cuts.starts[feature];
}

double check_table_signal(const check_table *table, uint32_t row) {
    const uint32_t features = table->cuts.features;
    const uint32_t chosen[] = {0, 1 % features, features / 2, features - 1};
    double levels[GB_COUNT_OF(chosen)];
    for (size_t term = 0; term < GB_COUNT_OF(chosen); term++) {
        uint32_t count;
        const double *const cuts = check_table_cuts(table, chosen[term], &count);
        const double value = table->values[(size_t)row * features + chosen[term]];
        levels[term] = 2.0 * gb_bin_find(cuts, count, value) / (count + 1) - 1;
    }
    return (levels[0] + levels[1] * levels[2] + fabs(levels[3]) * 2 - 1) / 3;
}

static void draw_strides(check_trial *trial, gb_matrix *matrix) {
    const int64_t rows = matrix->rows, columns = matrix->columns;
    const struct {
        const char *name;
        int64_t row, column;
    } layouts[] = {
        {"row-major", columns, 1},       {"row-major", columns, 1},
        {"row-major", columns, 1},       {"column-major", 1, rows},
        {"padded rows", columns + 3, 1}, {"padded columns", 1, rows + 5},
        {"strided", 2 * columns + 1, 2}, {"rows reversed", -columns, 1},
        {"columns reversed", 1, -rows},  {"both reversed", -columns, -1},
    };
    const uint32_t layout = trial->timed ? 0 : check_below(trial, GB_COUNT_OF(layouts));
    matrix->row_stride = layouts[layout].row;
    matrix->column_stride = layouts[layout].column;
    CHECK_DETAIL(trial, ", %" PRId64 " rows %s", rows, layouts[layout].name);
}

gb_matrix check_draw_matrix(check_trial *trial, const check_table *table, uint32_t first_row,
                            uint32_t rows) {
    const int64_t columns = table->cuts.features;
    gb_matrix matrix = gb_matrix_dense(NULL, table->type, rows, columns);
    draw_strides(trial, &matrix);

    const int64_t down = (rows - 1) * matrix.row_stride;
    const int64_t across = (columns - 1) * matrix.column_stride;
    const int64_t lowest = GB_MIN(down, 0) + GB_MIN(across, 0);
    const int64_t highest = GB_MAX(down, 0) + GB_MAX(across, 0);
    const size_t item_size = table->type == GB_FLOAT32 ? sizeof(float) : sizeof(double);
    char *const memory = check_allocate_fenced(trial, (size_t)(highest - lowest + 1), item_size);
    void *const origin = memory - lowest * (int64_t)item_size;

    const double *value = table->values + first_row * columns;
    for (int64_t row = 0; row < rows; row++) {
        for (int64_t column = 0; column < columns; column++, value++) {
            const int64_t index = row * matrix.row_stride + column * matrix.column_stride;
            if (table->type == GB_FLOAT32)
                ((float *)origin)[index] = (float)*value;
            else
                ((double *)origin)[index] = *value;
        }
    }
    matrix.values = origin;
    return matrix;
}
