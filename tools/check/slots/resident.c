/* The resident group, which the reference lacks: the answers are worked out here. resident.bin is
 * left to the checks of whole models. */
#include "draw/resident.h"
#include "compare.h"
#include "guard.h"
#include "slots/slots.h"

#include "base/memory.h"
#include "gb_quantiles.h"
#include "gb_sparse.h"

#include <inttypes.h>
#include <stdlib.h>

enum { QUICK_SHAPES = 8 };

/* Each is tried dense, and then sparse. */
static const struct {
    uint32_t rows, features, most_cuts;
} shapes[] = {
    {1, 1, 0},       {3, 70, 2},      {300, 9, 254},    {513, 6, 20},
    {1100, 5, 900},  {65, 33, 40},    {2, 3, 1},        {14000, 2, 4000},
    {4097, 33, 254}, {333, 700, 254}, {20000, 9, 2000}, {140001, 5, 60000},
};

typedef struct resident_case {
    check_side *side;
    double missing;
    gb_matrix matrix, placed;
    gb_selection selection;
} resident_case;

/* Leaves out many values of some features, so that a sparse matrix has gaps. */
static void draw_zeros(check_trial *trial, const check_table *table) {
    for (size_t feature = 0; feature < table->cuts.features; feature++) {
        const uint32_t percent = CHECK_PICK(trial, ((const uint32_t[]){0, 0, 10, 60, 99, 100}));
        for (size_t row = 0; row < table->rows; row++)
            if (check_below(trial, 100) < percent)
                ((double *)table->values)[row * table->cuts.features + feature] = 0;
    }
}

static gb_status draw_case(check_trial *trial, resident_case *self) {
    const size_t shape = trial->index / 2 % GB_COUNT_OF(shapes);
    const check_table table = check_draw_table(trial, shapes[shape].rows, shapes[shape].features,
                                               shapes[shape].most_cuts);
    draw_zeros(trial, &table);
    *self = (resident_case){&trial->sides[CHECK_SUBJECT], table.cuts.missing,
                            check_draw_matrix(trial, &table, 0, table.rows)};
    if (trial->index % 2) self->matrix = check_draw_sparse(trial, &self->matrix);

    uint32_t *const rows = check_allocate(trial, table.rows, sizeof *rows), count = 0;
    const bool all = check_one_in(trial, 2);
    for (uint32_t row = 0; row < table.rows; row++)
        if (all || row == table.rows / 2 || !check_one_in(trial, 3)) rows[count++] = row;
    self->selection = (gb_selection){rows, count};
    return check_place(self->side, &self->matrix, &self->placed);
}

static void release(check_side *side, void *memory) {
    (void)side;
    gb_release(memory);
}

/* ---- check ---------------------------------------------------------------------------------- */

static gb_status expect_row(resident_case *self, const uint32_t *categories, int64_t expected) {
    int64_t found;
    GB_TRY(CHECK_SLOT(self->side, resident, check, self->side->device, &self->placed, categories,
                      self->missing, &found));
    const check_array row = {"resident.check", "the row", CHECK_I64, 1, 1};
    return check_equal(self->side->trial, &row, &expected, &found);
}

static gb_status check_structure(check_trial *trial, resident_case *self) {
    const gb_matrix *const matrix = &self->matrix;
    GB_TRY(expect_row(self, NULL, -1));
    const int64_t row = check_below(trial, (uint32_t)matrix->rows);
    const int64_t first = matrix->row_starts[row], end = matrix->row_starts[row + 1];
    if (first == end) return GB_OK;
    const int64_t entry = first + check_below(trial, (uint32_t)(end - first));
    int32_t *const indices = (int32_t *)matrix->indices;
    indices[entry] = entry > first ? indices[entry - 1] : -1;
    indices[matrix->row_starts[matrix->rows] - 1] = (int32_t)matrix->columns;
    GB_TRY(check_place(self->side, matrix, &self->placed));
    return expect_row(self, NULL, row);
}

static gb_status run_check(check_trial *trial) {
    resident_case self;
    GB_TRY(draw_case(trial, &self));
    const gb_matrix *const matrix = &self.matrix;
    const double marker = gb_missing_marker(self.missing, matrix->type);
    uint32_t *const categories = check_allocate(trial, (size_t)matrix->columns, sizeof *categories);
    const uint32_t column = check_below(trial, (uint32_t)matrix->columns);
    categories[column] = check_between(trial, 1, 300);
    int64_t row = 0;
    while (row < matrix->rows &&
           gb_is_category(gb_entry_at(matrix, row, column, marker), categories[column]))
        row++;
    GB_TRY(expect_row(&self, categories, row < matrix->rows ? row : -1));
    return matrix->row_starts ? check_structure(trial, &self) : GB_OK;
}

/* ---- spread and fetch ----------------------------------------------------------------------- */

/* The selected rows, or else all, as [row][column] with one kind of NaN. */
static double *values_of(check_trial *trial, const gb_matrix *matrix, const uint32_t *rows,
                         int64_t count, double absent) {
    double *const values = check_allocate(trial, (size_t)(count * matrix->columns), sizeof *values);
    for (int64_t cell = 0; cell < count * matrix->columns; cell++) {
        const int64_t place = cell / matrix->columns, column = cell % matrix->columns;
        const int64_t row = rows ? rows[place] : place;
        const bool left_out = matrix->row_starts && gb_stored_find(matrix, row, column) < 0;
        const double value = left_out ? absent : gb_entry_at(matrix, row, column, NAN);
        values[cell] = isnan(value) ? NAN : value;
    }
    return values;
}

static gb_status compare_copy(const resident_case *self, const char *slot, const uint32_t *rows,
                              const gb_matrix *copy, double absent) {
    check_trial *const trial = self->side->trial;
    const check_array values = {slot, "the value", CHECK_F64, (size_t)copy->rows,
                                (size_t)copy->columns};
    return check_equal(trial, &values, values_of(trial, &self->matrix, rows, copy->rows, absent),
                       values_of(trial, copy, NULL, copy->rows, absent));
}

static gb_status run_spread(check_trial *trial) {
    resident_case self;
    GB_TRY(draw_case(trial, &self));
    if (!self.matrix.row_starts) return GB_OK;
    gb_matrix copy = gb_matrix_dense(NULL, self.matrix.type, self.matrix.rows, self.matrix.columns);
    const size_t item = copy.type == GB_FLOAT32 ? sizeof(float) : sizeof(double);
    const double absent = check_one_in(trial, 2) ? 0 : NAN;
    check_buffer buffer;
    GB_TRY(
        check_buffer_create(self.side, NULL, (size_t)(copy.rows * copy.columns) * item, &buffer));
    GB_TRY(CHECK_SLOT(self.side, device, synchronize, self.side->device));
    GB_TRY(CHECK_SLOT(self.side, resident, spread, self.side->device, &self.placed, absent,
                      buffer.handle));
    GB_TRY(check_buffer_read(self.side, "resident.spread", &buffer, &copy.values));
    return compare_copy(&self, "resident.spread", NULL, &copy, absent);
}

static gb_status run_fetch(check_trial *trial) {
    resident_case self;
    GB_TRY(draw_case(trial, &self));
    gb_matrix copy = {.size = sizeof copy};
    GB_TRY(CHECK_SLOT(self.side, resident, fetch, self.side->device, &self.placed, &self.selection,
                      &copy));
    check_defer(self.side, release, (void *)copy.values);
    check_defer(self.side, release, (void *)copy.indices);
    check_defer(self.side, release, (void *)copy.row_starts);
    if (copy.rows != self.selection.count || copy.columns != self.matrix.columns)
        return CHECK_FAIL(trial, "resident.fetch", "the copy is %" PRId64 " x %" PRId64, copy.rows,
                          copy.columns);
    return compare_copy(&self, "resident.fetch", self.selection.rows, &copy, -1);
}

/* ---- cut ------------------------------------------------------------------------------------ */

/* A feature's sample. */
typedef struct tally {
    double *values;
    uint32_t *repeats;
    uint32_t distinct, present;
} tally;

static int compare_values(const void *a, const void *b) {
    const double first = *(const double *)a, second = *(const double *)b;
    return (first > second) - (first < second);
}

static void count_values(const resident_case *self, uint32_t feature, tally *found) {
    const double marker = gb_missing_marker(self->missing, self->matrix.type);
    found->present = found->distinct = 0;
    for (uint32_t i = 0; i < self->selection.count; i++) {
        const double value = gb_entry_at(&self->matrix, self->selection.rows[i], feature, marker);
        if (!isnan(value)) found->values[found->present++] = value + 0; /* -0 is 0. */
    }
    qsort(found->values, found->present, sizeof *found->values, compare_values);
    for (uint32_t i = 0; i < found->present; i++) {
        if (i == 0 || found->values[i] != found->values[found->distinct - 1]) {
            found->values[found->distinct] = found->values[i];
            found->repeats[found->distinct++] = 0;
        }
        found->repeats[found->distinct - 1]++;
    }
}

static gb_profile profile_of(const tally *found, const gb_cut_job *job, double *cuts) {
    double usual = NAN;
    uint32_t most = job->sample.count - found->present;
    for (uint32_t i = 0; i < found->distinct; i++) {
        usual = found->repeats[i] > most ? found->values[i] : usual;
        most = GB_MAX(found->repeats[i], most);
    }
    const double other_share = gb_other_share(most, job->sample.count);
    gb_cutter cutter = gb_cutter_begin(found->distinct, found->present, other_share, job->bins);
    gb_crowding all;
    do {
        all = (gb_crowding){0};
        for (uint32_t i = 0; i < found->distinct; i++)
            all = gb_cutter_crowding(&cutter, all, found->repeats[i]);
    } while (!gb_cutter_settle(&cutter, all));

    for (uint32_t next = 1, filled = 0; next < found->distinct; next++) {
        const uint32_t *const repeats = found->repeats + next;
        filled += (uint32_t)gb_cutter_weight(&cutter, repeats[-1]);
        if (gb_cutter_is_done(&cutter) ||
            !gb_cutter_ends_bin(&cutter, filled, next, repeats[-1], repeats[0]))
            continue;
        cuts[cutter.made] = gb_threshold_between(found->values[next - 1], found->values[next]);
        gb_cutter_advance(&cutter, filled);
        filled = 0;
    }
    return (gb_profile){0, cutter.made, (float)other_share, usual};
}

static gb_status compare_profiles(check_trial *trial, uint32_t feature, gb_profile expected,
                                  gb_profile found) {
    const bool both_missing = isnan(expected.usual) && isnan(found.usual);
    if (expected.cut_count == found.cut_count && expected.other_share == found.other_share &&
        (expected.usual == found.usual || both_missing))
        return GB_OK;
    return CHECK_FAIL(trial, "resident.cut",
                      "feature %u has %u cuts, the usual value %g and the other share %g, not %u, "
                      "%g and %g",
                      feature, found.cut_count, found.usual, found.other_share, expected.cut_count,
                      expected.usual, expected.other_share);
}

static gb_status run_cut(check_trial *trial) {
    resident_case self;
    GB_TRY(draw_case(trial, &self));
    const bool from_host = !self.matrix.row_starts && check_one_in(trial, 3);
    const gb_cut_job job = {sizeof job,
                            self.side->threads,
                            from_host ? &self.matrix : &self.placed,
                            self.selection,
                            self.missing,
                            CHECK_PICK(trial, ((const uint32_t[]){1, 3, 31, 255, 255, 1000}))};
    check_describe(trial, ", %u rows sampled, %u bins%s", job.sample.count, job.bins,
                   from_host ? ", on the host" : "");
    const size_t features = (size_t)self.matrix.columns, rows = job.sample.count;
    gb_profile *const profiles = check_output(trial, features, sizeof *profiles);
    double *cuts, *const own_cuts = check_allocate(trial, job.bins, sizeof *own_cuts);
    GB_TRY(CHECK_SLOT(self.side, resident, cut, self.side->device, &job, profiles, &cuts));
    check_defer(self.side, release, cuts);
    GB_TRY(check_guards(trial, "resident.cut", profiles, features * sizeof *profiles));

    tally found = {check_allocate(trial, rows, sizeof(double)),
                   check_allocate(trial, rows, sizeof(uint32_t))};
    for (uint32_t feature = 0; feature < features; feature++) {
        count_values(&self, feature, &found);
        const gb_profile expected = profile_of(&found, &job, own_cuts);
        GB_TRY(compare_profiles(trial, feature, expected, profiles[feature]));
        const check_array own = {"resident.cut", "the cut", CHECK_F64, 1, expected.cut_count};
        GB_TRY(check_equal(trial, &own, own_cuts, cuts + profiles[feature].first_cut));
    }
    return GB_OK;
}

enum { QUICK = 2 * QUICK_SHAPES, ALL = 4 * GB_COUNT_OF(shapes) };

const check_definition check_resident[] = {
    {"resident.check", run_check, QUICK, ALL, .job = GB_JOB_COUNT, .options = GB_OPTION_RESIDENT},
    {"resident.spread", run_spread, QUICK, ALL, .job = GB_JOB_COUNT, .options = GB_OPTION_RESIDENT},
    {"resident.fetch", run_fetch, QUICK, ALL, .options = GB_OPTION_RESIDENT},
    {"resident.cut", run_cut, QUICK, ALL, .options = GB_OPTION_RESIDENT},
    {0},
};
