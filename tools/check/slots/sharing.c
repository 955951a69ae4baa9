#include "slots/sharing.h"

#include "compare.h"

#include "gb_route.h"
#include "gb_split.h"

#include <inttypes.h>

enum { BATCH_CELLS = 1 << 16 };

check_sharing check_sharing_make(check_trial *trial, const gb_cuts *cuts, check_grower *growers) {
    check_sharing self = {growers, cuts, check_between(trial, 1, 3),
                          gb_first_cell(cuts, cuts->features)};
    self.most_nodes = (uint32_t)GB_MIN(BATCH_CELLS / self.cell_count + 2, 1000);
    for (int side = 0; side < CHECK_SIDES; side++) {
        self.cells[side] = check_output(trial, self.most_nodes * self.cell_count, sizeof(gb_sum));
        self.histograms[side] = check_allocate(trial, self.most_nodes, sizeof(gb_histogram));
    }
    return self;
}

static gb_sum *cells_of(const check_sharing *self, int side, uint32_t index) {
    return self->cells[side] + index * self->cell_count;
}

static gb_sum total_of(const check_sharing *self, uint32_t index) {
    return gb_sum_total(cells_of(self, CHECK_REFERENCE, index), gb_bin_count(self->cuts, 0));
}

/* The subject's room for a node, in a form that the reference's histogram is fit for. */
static gb_histogram draw_form(const check_sharing *self, uint32_t index) {
    const bool fits = gb_rows_fit_packed(total_of(self, index),
                                         self->histograms[CHECK_REFERENCE][index].magnitude);
    return (gb_histogram){cells_of(self, CHECK_SUBJECT, index),
                          fits && !check_one_in(self->growers->side->trial, 4), -1};
}

static gb_status sum_side(const check_sharing *self, int side, const gb_step *step,
                          gb_node_batch batch) {
    const check_grower *const grower = &self->growers[side];
    const size_t node_bytes = self->cell_count * sizeof(gb_sum);
    memset(self->cells[side], CHECK_POISON, batch.count * node_bytes);
    batch.histograms = self->histograms[side];
    GB_TRY(CHECK_SLOT(grower->side, histogram, sum, grower->handle, step, &batch));
    return check_guards(grower->side->trial, "histogram.sum", self->cells[side],
                        self->most_nodes * node_bytes);
}

static gb_status compare(const check_sharing *self, uint32_t node, uint32_t index) {
    check_trial *const trial = self->growers->side->trial;
    const char *const slot =
        node == 0 ? "histogram.sum or histogram.start" : "histogram.sum or histogram.partition";
    const gb_histogram *const found = &self->histograms[CHECK_SUBJECT][index];
    const gb_sum *const expected = cells_of(self, CHECK_REFERENCE, index);
    gb_sum *const cells = found->cells;
    for (size_t cell = self->cell_count; cell-- > 0;) /* Backwards, to unpack in place. */
        cells[cell] = gb_histogram_get(found, cell);

    char name[96];
    const bool same = memcmp(expected, cells, self->cell_count * sizeof *cells) == 0;
    for (uint32_t feature = 0; !same && feature < self->cuts->features; feature++) {
        snprintf(name, sizeof name, "in node %" PRIu32 ", feature %" PRIu32 ", the bin's sum", node,
                 feature);
        const check_array bins = {slot, name, CHECK_I64, gb_bin_count(self->cuts, feature), 2};
        const uint64_t first = gb_first_cell(self->cuts, feature);
        GB_TRY(check_equal(trial, &bins, expected + first, cells + first));
    }
    snprintf(name, sizeof name, "the magnitude of node %" PRIu32, node);
    const check_array magnitude = {slot, name, CHECK_I64, 1, 1};
    return check_equal(trial, &magnitude, &self->histograms[CHECK_REFERENCE][index].magnitude,
                       &found->magnitude);
}

/* The reference sums every node, and the subject most of them. */
static gb_status sum_batch(const check_sharing *self, const gb_step *step, gb_node_batch batch) {
    gb_histogram *const wanted = self->histograms[CHECK_SUBJECT];
    for (uint32_t i = 0; i < batch.count; i++)
        self->histograms[CHECK_REFERENCE][i] = (gb_histogram){cells_of(self, CHECK_REFERENCE, i)};
    GB_TRY(sum_side(self, CHECK_REFERENCE, step, batch));
    for (uint32_t i = 0; i < batch.count; i++) {
        const bool passed_over = batch.first > 0 && check_one_in(self->growers->side->trial, 3);
        wanted[i] = passed_over ? (gb_histogram){0} : draw_form(self, i);
    }
    GB_TRY(sum_side(self, CHECK_SUBJECT, step, batch));
    for (uint32_t i = 0; i < batch.count; i++)
        if (wanted[i].cells) GB_TRY(compare(self, batch.first + i, i));
    return GB_OK;
}

static gb_histogram sum_of_workers(const check_sharing *self, uint32_t index) {
    gb_sum *const cells = cells_of(self, CHECK_REFERENCE, index);
    for (gb_sum *cell = cells; cell < cells + self->cell_count; cell++)
        *cell = (gb_sum){cell->gradient * self->workers, cell->hessian * self->workers};
    self->histograms[CHECK_REFERENCE][index].magnitude *= self->workers;
    const gb_histogram all = draw_form(self, index);
    for (size_t cell = 0; cell < self->cell_count; cell++)
        gb_histogram_set(&all, cell, cells[cell]);
    return all;
}

static gb_status search_batch(const check_sharing *self, const gb_step *step, gb_node_batch batch,
                              const gb_scale *scale) {
    const gb_criteria criteria = gb_criteria_make(self->growers->job->rules, scale);
    batch.histograms = self->histograms[CHECK_SUBJECT];
    for (uint32_t i = 0; i < batch.count; i++) {
        batch.histograms[i] = sum_of_workers(self, i);
        if (!gb_may_split(&criteria, total_of(self, i))) batch.histograms[i].cells = NULL;
    }
    batch.root = total_of(self, 0);
    for (const check_grower *grower = self->growers; grower < self->growers + CHECK_SIDES; grower++)
        GB_TRY(CHECK_SLOT(grower->side, split, search, grower->handle, step, &batch));
    return GB_OK;
}

gb_status check_sharing_step(const check_sharing *self, const gb_step *step,
                             const gb_growth *table) {
    check_trial *const trial = self->growers->side->trial;
    gb_node_batch batch = {.size = sizeof batch, .first = table->count - table->open};
    for (; batch.first < table->count; batch.first += batch.count) {
        batch.count = GB_MIN(table->count - batch.first, self->most_nodes);
        if (check_one_in(trial, 3)) batch.count = check_between(trial, 1, batch.count);
        GB_TRY(sum_batch(self, step, batch));
        GB_TRY(search_batch(self, step, batch, &table->scale));
    }
    return GB_OK;
}
