/* histogram.create_bins, .bin, .list and .read_bins */
#include "compare.h"
#include "draw/options.h"
#include "guard.h"
#include "slots/slots.h"

#include "gb_route.h"

enum { MOST_BATCHES = 4, QUICK_SHAPES = 10 };

static const struct {
    uint32_t rows, features, most_cuts;
} shapes[] = {
    {1, 1, 0},       {1, 33, 254},    {2, 3, 1},       {63, 1, 254},    {65, 7, 2},
    {129, 31, 15},   {257, 32, 254},  {300, 17, 127},  {513, 9, 128},   {97, 65, 253},
    {1000, 28, 254}, {4097, 33, 254}, {333, 300, 254}, {2049, 129, 63}, {70001, 5, 254},
};

static void destroy_bins(check_side *side, void *bins) {
    side->table->histogram->destroy_bins(side->device, bins);
}

static gb_status bin_dense(check_side *side, const check_table *table, gb_bins *bins) {
    check_trial *const trial = side->trial;
    const check_table given =
        table->listing && check_one_in(trial, 2) ? check_table_dense_part(trial, table) : *table;
    uint32_t batches = trial->timed ? 1 : check_between(trial, 1, MOST_BATCHES);
    for (uint32_t first = 0; first < table->rows; batches--) {
        const uint32_t left = table->rows - first;
        const uint32_t rows = batches == 1 ? left : check_between(trial, 1, left);
        const gb_matrix matrix = check_draw_matrix(trial, &given, first, rows);
        GB_TRY(CHECK_SLOT(side, histogram, bin, side->device, bins, first, &matrix, side->threads));
        first += rows;
    }
    return GB_OK;
}

gb_status check_bins_create(check_side *side, const check_table *table, gb_bins **bins) {
    gb_cuts *const cuts = check_allocate(side->trial, 1, sizeof *cuts); /* To outlive the bins. */
    *cuts = table->cuts;
    const gb_bins_job job = {sizeof job, side->threads, table->rows, cuts, table->listing};
    GB_TRY(CHECK_SLOT(side, histogram, create_bins, side->device, &job, bins));
    check_defer(side, destroy_bins, *bins);

    if (gb_dense_count(&job) > 0) GB_TRY(bin_dense(side, table, *bins));
    return table->listing ? CHECK_SLOT(side, histogram, list, side->device, *bins) : GB_OK;
}

static gb_status read_rows(check_side *side, const gb_bins *bins, uint32_t features,
                           uint32_t first_row, uint32_t rows, uint32_t **numbers) {
    const size_t count = (size_t)rows * features;
    *numbers = check_output(side->trial, count, sizeof **numbers);
    GB_TRY(CHECK_SLOT(side, histogram, read_bins, side->device, bins, first_row, rows, *numbers));
    return check_guards(side->trial, "histogram.read_bins", *numbers, count * sizeof **numbers);
}

static gb_status run(check_trial *trial) {
    const size_t shape = trial->index % GB_COUNT_OF(shapes);
    const uint32_t rows = trial->timed ? 100000 : shapes[shape].rows;
    const uint32_t most_cuts = shapes[shape].most_cuts * (check_has_wide_bins(trial) ? 8 : 1);
    check_table table = check_draw_table(trial, rows, trial->timed ? 28 : shapes[shape].features,
                                         trial->timed ? 254 : most_cuts);
    if (trial->check->bin_layouts & GB_BINS_LISTED)
        table.listing = check_draw_listing(trial, &table);
    const uint32_t features =
        gb_dense_count(&(gb_bins_job){.cuts = &table.cuts, .listing = table.listing});
    if (features == 0) return GB_OK;
    const uint32_t first = check_below(trial, rows), count = check_between(trial, 1, rows - first);

    uint32_t *all[CHECK_SIDES], *part[CHECK_SIDES];
    for (int side = 0; side < CHECK_SIDES; side++) {
        gb_bins *bins;
        GB_TRY(check_bins_create(&trial->sides[side], &table, &bins));
        GB_TRY(read_rows(&trial->sides[side], bins, features, 0, rows, &all[side]));
        GB_TRY(read_rows(&trial->sides[side], bins, features, first, count, &part[side]));
    }
    const check_array binned = {"histogram.bin or histogram.read_bins", "the bin", CHECK_U32, rows,
                                features};
    GB_TRY(check_equal(trial, &binned, all[CHECK_REFERENCE], all[CHECK_SUBJECT]));
    const check_array read = {"histogram.read_bins", "the bin", CHECK_U32, count, features};
    return check_equal(trial, &read, part[CHECK_REFERENCE], part[CHECK_SUBJECT]);
}

const check_definition check_bins[] = {
    {"histogram.bin", run, QUICK_SHAPES, 4 * GB_COUNT_OF(shapes), .timed = "histogram.bin"},
    {"histogram.bin.listed", run, QUICK_SHAPES, 2 * GB_COUNT_OF(shapes),
     .bin_layouts = GB_BINS_LISTED},
    {"histogram.bin.wide", run, QUICK_SHAPES, GB_COUNT_OF(shapes), .bin_layouts = GB_BINS_DENSE_16},
    {0},
};
