/* histogram.read and .write, which convert between the contract's cells and the device's lines. */
#include "gb_route.h"
#include "train/grower.h"

/* The word of a bin's gradient sum. Its hessian sum is GPU_TILE further on. */
static size_t word_of(const gb_bins *bins, uint32_t feature, uint32_t bin) {
    return ((size_t)bins->first_lines[feature / GPU_TILE] + bin) * GPU_LINE + feature % GPU_TILE;
}

static void to_cells(const gb_bins *bins, const int64_t *words, gb_sum *cells) {
    for (uint32_t feature = 0; feature < bins->cuts->features; feature++)
        for (uint32_t bin = 0; bin < gb_bin_count(bins->cuts, feature); bin++) {
            const int64_t *const word = &words[word_of(bins, feature, bin)];
            *cells++ = (gb_sum){word[0], word[GPU_TILE]};
        }
}

static void to_words(const gb_bins *bins, const gb_sum *cells, int64_t *words) {
    for (uint32_t feature = 0; feature < bins->cuts->features; feature++)
        for (uint32_t bin = 0; bin < gb_bin_count(bins->cuts, feature); bin++, cells++) {
            int64_t *const word = &words[word_of(bins, feature, bin)];
            word[0] = cells->gradient;
            word[GPU_TILE] = cells->hessian;
        }
}

static uint64_t *scratch_of(const gb_grower *self, const gpu_state *state, uint32_t node) {
    return self->tree.scratch + (node - state->first_open) * self->tree.histogram_words;
}

gb_status gpu_read_histogram(gb_grower *self, uint32_t node, gb_sum *cells, gb_error *error) {
    gpu_state state;
    GB_TRY(gpu_download(self->queue, &state, self->tree.state, sizeof state, error));
    int64_t *const words = gb_plugin_host->allocate(self->tree.histogram_words, sizeof *words);
    if (!words) return GB_OUT_OF_MEMORY(error);
    const gb_status status = gpu_download(self->queue, words, scratch_of(self, &state, node),
                                          self->tree.histogram_words * sizeof *words, error);
    if (status == GB_OK) to_cells(self->bins, words, cells);
    gb_plugin_host->release(words);
    return status;
}

static gb_status replace_root_sum(gb_grower *self, const gpu_state *state, const gb_sum *cells,
                                  gb_error *error) {
    gb_sum sum = {0, 0};
    for (uint32_t bin = 0; bin < gb_bin_count(self->bins->cuts, 0); bin++)
        sum = gb_sum_add(sum, cells[bin]);
    const float value = gb_leaf_value(&state->criteria, sum);
    GB_TRY(gpu_upload(self->queue, &self->tree.nodes->sum, &sum, sizeof sum, error));
    return gpu_upload(self->queue, &self->tree.holdings->value, &value, sizeof value, error);
}

gb_status gpu_write_histogram(gb_grower *self, uint32_t node, const gb_sum *cells,
                              gb_error *error) {
    gpu_state state;
    GB_TRY(gpu_download(self->queue, &state, self->tree.state, sizeof state, error));
    if (node == 0) GB_TRY(replace_root_sum(self, &state, cells, error));
    int64_t *const words = gb_plugin_host->allocate(self->tree.histogram_words, sizeof *words);
    if (!words) return GB_OUT_OF_MEMORY(error);
    to_words(self->bins, cells, words);
    const gb_status status = gpu_upload(self->queue, scratch_of(self, &state, node), words,
                                        self->tree.histogram_words * sizeof *words, error);
    gb_plugin_host->release(words);
    return status;
}
