/* histogram.read and .write, which convert between the contract's cells and the device's lines. */
#include "train/grower.h"

/* Copies between the contract's cells and `own`: the tiles' lines, then the listed cells. */
static void convert(const gb_bins *bins, gb_sum *cells, gpu_cell *own, bool reads) {
    for (uint32_t place = 0; place < bins->table.dense + bins->listed; place++) {
        const gpu_column column = bins->columns[place];
        const bool dense = place < bins->table.dense;
        const size_t first =
            dense ? (size_t)bins->first_lines[place / GPU_TILE] * GPU_TILE + place % GPU_TILE
                  : gpu_histogram_cells(bins) + column.first_cell;
        const uint32_t passed = dense ? column.passed_bins : 0;
        gb_sum *const whole = cells + gb_first_cell(bins->cuts, column.feature);
        for (size_t bin = 0; bin < column.bins; bin++) {
            gb_sum *const theirs = &whole[bin > 0 ? passed + bin : 0];
            gb_sum *const ours = &own[first + bin * (dense ? GPU_TILE : 1)].sum;
            if (!reads) *ours = bin == 1 ? gb_sum_total(whole + 1, passed + 1) : *theirs;
            if (reads && (bin != 1 || passed == 0)) *theirs = *ours;
        }
    }
}

static gb_status transfer(gb_grower *grower, size_t rank, gpu_cell *own, bool reads,
                          gb_error *error) {
    gpu_cell *const parts[2] = {grower->tree.scratch, grower->aside.cells};
    const size_t counts[2] = {grower->tree.histogram_cells, grower->bins->listed_cells};
    for (int part = 0; part < 2; own += counts[part++]) {
        if (counts[part] == 0) continue;
        gpu_cell *const there = parts[part] + rank * counts[part];
        const size_t bytes = counts[part] * sizeof *own;
        GB_TRY(reads ? gpu_download(grower->queue, own, there, bytes, error)
                     : gpu_upload(grower->queue, there, own, bytes, error));
    }
    return GB_OK;
}

static gb_status replace_root_sum(gb_grower *grower, const gpu_state *state, const gb_sum *cells,
                                  gb_error *error) {
    gb_growth_node root = gb_split_root(&state->criteria, 0);
    root.sum = gb_sum_total(cells, gb_bin_count(grower->bins->cuts, 0));
    const float value = gb_leaf_value(&state->criteria, &root);
    GB_TRY(gpu_upload(grower->queue, &grower->tree.nodes->sum, &root.sum, sizeof root.sum, error));
    return gpu_upload(grower->queue, &grower->tree.holdings->value, &value, sizeof value, error);
}

/* `cells` are written only if this `reads`. */
static gb_status exchange(gb_grower *grower, uint32_t node, gb_sum *cells, bool reads,
                          gb_error *error) {
    gpu_state state;
    GB_TRY(gpu_download(grower->queue, &state, grower->tree.state, sizeof state, error));
    if (!reads && node == 0) GB_TRY(replace_root_sum(grower, &state, cells, error));
    gpu_cell *const own = gb_plugin_host->allocate(
        grower->tree.histogram_cells + grower->bins->listed_cells, sizeof *own);
    if (!own) return GB_OUT_OF_MEMORY(error);
    if (!reads) convert(grower->bins, cells, own, false);
    const gb_status status = transfer(grower, node - state.first_open, own, reads, error);
    if (reads && status == GB_OK) convert(grower->bins, cells, own, true);
    gb_plugin_host->release(own);
    return status;
}

gb_status gpu_read_histogram(gb_grower *grower, uint32_t node, gb_sum *cells, gb_error *error) {
    return exchange(grower, node, cells, true, error);
}

gb_status gpu_write_histogram(gb_grower *grower, uint32_t node, const gb_sum *cells,
                              gb_error *error) {
    return exchange(grower, node, (gb_sum *)cells, false, error);
}
