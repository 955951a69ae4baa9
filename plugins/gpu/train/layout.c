/* A table's memory on the device, and its listed features. */
#include "resident/resident.h"
#include "train/bins.h"

enum { SLICE_ENTRIES = 1 << 20 };

static uint32_t piece_count(const gb_cuts *cuts, uint32_t feature) {
    const uint32_t bins = gb_bin_count(cuts, feature);
    return 1 + GB_DIVIDE_UP(bins - GB_MIN(bins, GPU_MOST_BINS), GPU_PIECE_STEP);
}

/* Returns the next free place. */
static uint32_t place_pieces(gb_bins *bins, uint32_t feature, uint32_t rank, uint32_t place) {
    for (uint32_t piece = 0; piece < piece_count(bins->cuts, feature); piece++, place++) {
        const uint32_t passed = piece * GPU_PIECE_STEP;
        const uint32_t left = gb_bin_count(bins->cuts, feature) - passed;
        bins->columns[place] = (gpu_column){
            feature, left > GPU_MOST_BINS ? GPU_PIECE_TOP + 1 : left, {passed}, {rank}};
        uint32_t *const lines = &bins->first_lines[place / GPU_TILE + 1];
        *lines = GB_MAX(*lines, GB_MIN(left, GPU_MOST_BINS));
    }
    return place;
}

static gb_status arrange_columns(gb_bins *bins, uint32_t *places, gb_error *error) {
    const gpu_table *const table = &bins->table;
    for (uint32_t feature = 0, place = 0; feature < bins->cuts->features; feature++) {
        if (!gb_is_listed(bins->listing, feature)) {
            places[feature] = place;
            place = place_pieces(bins, feature, feature - bins->listed, place);
            continue;
        }
        const uint32_t count = gb_bin_count(bins->cuts, feature);
        places[feature] = table->dense + bins->listed++;
        bins->columns[places[feature]] = (gpu_column){
            feature, count, {bins->listed_cells}, {bins->listing->usual_bins[feature]}};
        if (__builtin_add_overflow(bins->listed_cells, count, &bins->listed_cells))
            return GB_FAIL(error, GB_ERROR_MEMORY, "the table has more than 2^32 bins in all");
    }
    bins->columns[table->dense + bins->listed].feature = GPU_NONE;
    for (uint32_t tile = 0; tile < table->tiles; tile++)
        bins->first_lines[tile + 1] += bins->first_lines[tile];
    return GB_OK;
}

/* Turns each entry's bin into its listed cell, through `slice`. */
static gb_status upload_cells(gpu_queue queue, const gb_bins *bins, uint32_t *slice,
                              gb_error *error) {
    const gb_listing *const listing = bins->listing;
    const uint64_t entries = listing->starts[bins->cuts->features];
    const gpu_column *column = bins->columns + bins->table.dense;
    for (uint64_t first = 0; first < entries; first += SLICE_ENTRIES) {
        const uint64_t end = GB_MIN(first + SLICE_ENTRIES, entries);
        for (uint64_t entry = first; entry < end; entry++) {
            while (entry >= listing->starts[column->feature + 1])
                column++;
            slice[entry - first] = column->first_cell + gb_listed_bin(listing, entry);
        }
        GB_TRY(gpu_upload(queue, (uint32_t *)bins->table.listing.bins + first, slice,
                          (end - first) * sizeof *slice, error));
    }
    return GB_OK;
}

gb_status gpu_list(gb_device *device, gb_bins *bins, gb_error *error) {
    const gpu_queue queue = device->queue;
    if (bins->lister) return gpu_lister_finish(queue, bins, error);
    const gb_listing *const listing = bins->listing;
    gb_listing *const own = &bins->table.listing;
    const size_t features = bins->cuts->features,
                 bytes = listing->starts[features] * sizeof(uint32_t);
    GB_TRY(gpu_allocate_copy(queue, listing->starts, (features + 1) * sizeof(uint64_t),
                             &own->starts, error));
    GB_TRY(gpu_allocate_copy(queue, listing->rows, bytes, &own->rows, error));
    GB_TRY(gpu_allocate(queue, bytes, &own->bins, error));
    uint32_t *const slice = gb_plugin_host->allocate(SLICE_ENTRIES, sizeof *slice);
    const gb_status status =
        slice ? upload_cells(queue, bins, slice, error) : GB_OUT_OF_MEMORY(error);
    gb_plugin_host->release(slice);
    return status;
}

/* `places` is room for one number a feature. */
static gb_status fill_table(gpu_queue queue, gb_bins *bins, uint32_t *places, gb_error *error) {
    gpu_table *const table = &bins->table;
    const gb_cuts *const cuts = bins->cuts;
    const size_t rows = table->rows, features = cuts->features, tiles = table->tiles;
    bins->first_lines = gb_plugin_host->allocate(tiles + 1, sizeof *bins->first_lines);
    bins->columns = gb_plugin_host->allocate(table->dense + features + 1, sizeof *bins->columns);
    if (!places || !bins->first_lines || !bins->columns) return GB_OUT_OF_MEMORY(error);
    GB_TRY(arrange_columns(bins, places, error));

    GB_TRY(gpu_allocate(queue, rows * tiles * GPU_TILE, &table->by_row, error));
    GB_TRY(gpu_allocate(queue, rows * table->dense, &table->by_column, error));
    GB_TRY(gpu_allocate_copy(queue, cuts->values, cuts->starts[features] * sizeof(double),
                             &table->cuts.values, error));
    GB_TRY(gpu_allocate_copy(queue, cuts->starts, (features + 1) * sizeof(uint64_t),
                             &table->cuts.starts, error));
    GB_TRY(gpu_allocate_copy(queue, bins->columns,
                             (table->dense + bins->listed + 1) * sizeof(gpu_column),
                             &table->columns, error));
    GB_TRY(gpu_allocate_copy(queue, places, features * sizeof *places, &table->places, error));
    return gpu_allocate_copy(queue, bins->first_lines, (tiles + 1) * sizeof(uint32_t),
                             &table->first_lines, error);
}

gb_status gpu_create_bins(gb_device *device, const gb_bins_job *job, gb_bins **bins,
                          gb_error *error) {
    gb_bins *const made = gb_plugin_host->allocate(1, sizeof *made);
    if (!made) return GB_OUT_OF_MEMORY(error);
    uint32_t dense = 0;
    for (uint32_t feature = 0; feature < job->cuts->features; feature++)
        dense += gb_is_listed(job->listing, feature) ? 0 : piece_count(job->cuts, feature);
    *made = (gb_bins){
        .table = {job->rows,
                  GB_DIVIDE_UP(dense, GPU_TILE),
                  dense,
                  {.features = job->cuts->features}},
        .cuts = job->cuts,
        .listing = job->listing,
    };
    uint32_t *const places = gb_plugin_host->allocate(job->cuts->features, sizeof *places);
    const gb_status status = fill_table(device->queue, made, places, error);
    gb_plugin_host->release(places);
    if (status == GB_OK) *bins = made;
    if (status != GB_OK) gpu_destroy_bins(device, made);
    return status;
}

void gpu_destroy_bins(gb_device *device, gb_bins *bins) {
    const gpu_table *const table = &bins->table;
    const void *const arrays[] = {table->by_row,      table->by_column,      table->cuts.values,
                                  table->cuts.starts, table->first_lines,    table->columns,
                                  table->places,      table->listing.starts, table->listing.rows,
                                  table->listing.bins};
    for (size_t index = 0; index < GB_COUNT_OF(arrays); index++)
        gpu_release(device->queue, (void *)arrays[index]);
    gpu_lister_destroy(device->queue, bins->lister);
    gb_plugin_host->release(bins->first_lines);
    gb_plugin_host->release(bins->columns);
    gb_plugin_host->release(bins);
}
