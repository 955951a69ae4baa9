#include "train/grower.h"

/* Enough for a pass to fill the device, in 256 MB. */
enum { MOST_LISTED_CELLS = 1 << 24 };

static bool is_categorical(const uint8_t *traits, const gpu_column *column) {
    return traits && traits[column->feature] == GB_NODE_CATEGORICAL;
}

bool gpu_aside_is_small(const uint8_t *traits, const gpu_column *column) {
    return column->bins <= GPU_FEW_BINS && !is_categorical(traits, column);
}

uint32_t gpu_aside_slots(uint32_t large, uint32_t small) {
    return GB_MIN(large + GB_DIVIDE_UP(small, 256), GPU_ASIDE_SLOTS);
}

/* Gives the categorical dense features their cells, in `exports` too. */
static void sort_columns(gb_grower *self, const uint8_t *traits, uint32_t *exports) {
    gpu_aside *const aside = &self->aside;
    const gpu_column *const all = self->bins->columns;
    const uint32_t dense = self->tree.table.dense, end = dense + self->bins->listed;
    gpu_column *next = aside->columns;
    for (uint32_t place = 0; place < dense; place++) {
        if (!is_categorical(traits, &all[place])) continue;
        *next = all[place];
        exports[place] = next++->first_cell = self->tree.export_width;
        self->tree.export_width += all[place].bins;
        aside->categorical++;
    }
    for (int small = 0; small < 2; small++)
        for (const gpu_column *column = all + dense; column < all + end; column++) {
            if (gpu_aside_is_small(traits, column) != small) continue;
            *next++ = *column;
            ++*(small ? &aside->small : &aside->large);
            aside->widest = GB_MAX(aside->widest, column->bins);
        }
}

/* Whether there are listed features, but none that needs a sheet. */
static bool is_sparse(const gb_grower *self) {
    const gpu_aside *const aside = &self->aside;
    return !self->tree.shared && aside->small > 0 && aside->large + aside->categorical == 0;
}

static gb_status upload_columns(gb_grower *self, const uint32_t *exports, gb_error *error) {
    gpu_aside *const aside = &self->aside;
    const uint32_t count = aside->categorical + aside->large + aside->small;
    if (is_sparse(self))
        self->tree.slots = GB_MIN(2 * self->processors, aside->small);
    else if (!self->tree.shared)
        self->tree.slots = GB_MAX(gpu_aside_slots(aside->categorical, 0),
                                  gpu_aside_slots(aside->large, aside->small));
    if (count == 0) return GB_OK;
    if (is_sparse(self))
        return gpu_allocate(self->queue, self->tree.table.rows * sizeof(gpu_row), &aside->rows,
                            error);
    GB_TRY(gpu_allocate_copy(self->queue, aside->columns, count * sizeof *aside->columns,
                             &aside->device_columns, error));
    return gpu_allocate_copy(self->queue, exports, self->tree.table.dense * sizeof *exports,
                             &self->tree.export_cells, error);
}

gb_status gpu_aside_create(gb_grower *grower, const uint8_t *traits, gb_error *error) {
    if (!traits && !grower->bins->listing) return GB_OK;
    grower->aside.columns =
        gb_plugin_host->allocate(grower->bins->cuts->features, sizeof(gpu_column));
    uint32_t *const exports = gb_plugin_host->allocate(grower->tree.table.dense, sizeof *exports);
    gb_status status = grower->aside.columns && exports ? GB_OK : GB_OUT_OF_MEMORY(error);
    if (status == GB_OK) sort_columns(grower, traits, exports);
    if (status == GB_OK) status = upload_columns(grower, exports, error);
    gb_plugin_host->release(exports);
    return status;
}

void gpu_aside_destroy(gb_grower *grower) {
    gpu_release(grower->queue, grower->aside.device_columns);
    gpu_release(grower->queue, grower->aside.cells);
    gpu_release(grower->queue, grower->aside.rows);
    gpu_release(grower->queue, grower->tree.export_cells);
    gb_plugin_host->release(grower->aside.columns);
}

/* How many of `count` columns end by `cell`. */
static uint32_t ending_by(const gpu_column *columns, uint32_t count, uint64_t cell) {
    uint32_t passed = 0;
    for (; count > 0; count /= 2) {
        const gpu_column *const middle = &columns[passed + count / 2];
        if ((uint64_t)middle->first_cell + middle->bins <= cell) passed += count - count / 2;
    }
    return passed;
}

/* The listed features whose cells are those from `first` up to `end`. */
static gpu_sheet listed_sheet(const gb_grower *self, uint32_t first, uint32_t end) {
    const gpu_aside *const aside = &self->aside;
    const uint32_t large = aside->categorical, small = large + aside->large;
    const uint32_t large_before = ending_by(aside->columns + large, aside->large, first);
    const uint32_t small_before = ending_by(aside->columns + small, aside->small, first);
    return (gpu_sheet){
        .cells = aside->cells,
        .first_cell = first,
        .width = end - first,
        .small = aside->device_columns + small + small_before,
        .large = aside->device_columns + large + large_before,
        .small_count = ending_by(aside->columns + small, aside->small, end) - small_before,
        .large_count = ending_by(aside->columns + large, aside->large, end) - large_before,
    };
}

/* Takes the listed features for `ranks` nodes, as many at a time as fit. */
static gb_status pass_features(gb_grower *self, uint32_t first_rank, uint32_t ranks,
                               gb_error *error) {
    const uint64_t *const starts = self->bins->listing->starts;
    const gpu_column *const listed = self->bins->columns + self->tree.table.dense;
    const uint32_t count = self->aside.large + self->aside.small;
    for (uint32_t first = 0, end; first < count; first = end) {
        end = ending_by(listed, count, listed[first].first_cell + self->aside.cell_room / ranks);
        const gpu_column *const last = &listed[end - 1];
        gpu_sheet sheet =
            listed_sheet(self, listed[first].first_cell, last->first_cell + last->bins);
        sheet.first_rank = first_rank;
        sheet.ranks = ranks;
        GB_TRY(gpu_sum_listed(self, &sheet, starts[listed[first].feature],
                              starts[last->feature + 1], error));
        if (!self->tree.shared)
            GB_TRY(gpu_search_sheet(self, &sheet, first == 0 && !self->aside.categorical, error));
    }
    return GB_OK;
}

static gb_status pass_nodes(gb_grower *self, uint32_t open, gb_error *error) {
    gpu_aside *const aside = &self->aside;
    const size_t all = (size_t)open * self->bins->listed_cells;
    GB_TRY(gpu_enlarge(self->queue, &aside->cells, &aside->cell_room,
                       GB_MAX(GB_MIN(all, MOST_LISTED_CELLS), aside->widest), sizeof(gpu_cell),
                       error));
    const uint32_t together = (uint32_t)GB_MIN(aside->cell_room / aside->widest, open);
    for (uint32_t first = 0; first < open; first += together)
        GB_TRY(pass_features(self, first, GB_MIN(together, open - first), error));
    return GB_OK;
}

/* With room for all the cells, there is one pass. */
gb_status gpu_aside_sum(gb_grower *grower, uint32_t first_rank, uint32_t ranks, gb_error *error) {
    GB_TRY(gpu_enlarge(grower->queue, &grower->aside.cells, &grower->aside.cell_room,
                       (size_t)ranks * grower->bins->listed_cells, sizeof(gpu_cell), error));
    return pass_features(grower, first_rank, ranks, error);
}

gb_status gpu_aside_find(gb_grower *grower, const gb_step *step, gb_error *error) {
    if (is_sparse(grower)) return gpu_search_sparse(grower, error);
    const uint32_t open = GB_MAX(step->most_open, 1);
    const gpu_sheet exported = {.cells = grower->tree.exports,
                                .width = grower->tree.export_width,
                                .ranks = open,
                                .large = grower->aside.device_columns,
                                .large_count = grower->aside.categorical};
    if (exported.large_count > 0) GB_TRY(gpu_search_sheet(grower, &exported, true, error));
    if (grower->bins->listed_cells == 0) return GB_OK;
    return pass_nodes(grower, open, error);
}
