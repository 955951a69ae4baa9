/* histogram.read and .write, which convert between the contract's cells and the device's lines. */
#include "gb_route.h"
#include "train/grower.h"

static size_t place_of(const gb_bins *bins, uint32_t feature, uint32_t bin) {
    return ((size_t)bins->first_lines[feature / GPU_TILE] + bin) * GPU_TILE + feature % GPU_TILE;
}

static void to_cells(const gb_bins *bins, const gpu_cell *lines, gb_sum *cells) {
    for (uint32_t feature = 0; feature < bins->cuts->features; feature++)
        for (uint32_t bin = 0; bin < gb_bin_count(bins->cuts, feature); bin++)
            *cells++ = lines[place_of(bins, feature, bin)].sum;
}

static void to_lines(const gb_bins *bins, const gb_sum *cells, gpu_cell *lines) {
    for (uint32_t feature = 0; feature < bins->cuts->features; feature++)
        for (uint32_t bin = 0; bin < gb_bin_count(bins->cuts, feature); bin++)
            lines[place_of(bins, feature, bin)].sum = *cells++;
}

static gpu_cell *scratch_of(const gb_grower *grower, const gpu_state *state, uint32_t node) {
    return grower->tree.scratch + (node - state->first_open) * grower->tree.histogram_cells;
}

gb_status gpu_read_histogram(gb_grower *grower, uint32_t node, gb_sum *cells, gb_error *error) {
    gpu_state state;
    GB_TRY(gpu_download(grower->queue, &state, grower->tree.state, sizeof state, error));
    gpu_cell *const lines = gb_plugin_host->allocate(grower->tree.histogram_cells, sizeof *lines);
    if (!lines) return GB_OUT_OF_MEMORY(error);
    const gb_status status = gpu_download(grower->queue, lines, scratch_of(grower, &state, node),
                                          grower->tree.histogram_cells * sizeof *lines, error);
    if (status == GB_OK) to_cells(grower->bins, lines, cells);
    gb_plugin_host->release(lines);
    return status;
}

static gb_status replace_root_sum(gb_grower *grower, const gpu_state *state, const gb_sum *cells,
                                  gb_error *error) {
    gb_growth_node root = gb_split_root(&state->criteria, 0);
    root.sum = gb_sum_total(cells, gb_bin_count(grower->bins->cuts, 0));
    const float value = gb_leaf_value(&state->criteria, &root);
    GB_TRY(gpu_upload(grower->queue, &grower->tree.nodes->sum, &root.sum, sizeof root.sum, error));
    return gpu_upload(grower->queue, &grower->tree.holdings->value, &value, sizeof value, error);
}

gb_status gpu_write_histogram(gb_grower *grower, uint32_t node, const gb_sum *cells,
                              gb_error *error) {
    gpu_state state;
    GB_TRY(gpu_download(grower->queue, &state, grower->tree.state, sizeof state, error));
    if (node == 0) GB_TRY(replace_root_sum(grower, &state, cells, error));
    gpu_cell *const lines = gb_plugin_host->allocate(grower->tree.histogram_cells, sizeof *lines);
    if (!lines) return GB_OUT_OF_MEMORY(error);
    to_lines(grower->bins, cells, lines);
    const gb_status status = gpu_upload(grower->queue, scratch_of(grower, &state, node), lines,
                                        grower->tree.histogram_cells * sizeof *lines, error);
    gb_plugin_host->release(lines);
    return status;
}
