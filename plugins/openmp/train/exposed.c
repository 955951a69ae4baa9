/* Histograms in the layout of the plugin contract. Exposed histograms are always wide. */
#include "train/grower.h"

static tile_cells tile_of(const gb_grower *self, uint32_t node, uint32_t feature) {
    return pool_tile(&self->pool, self->slots[node], self->bins->place_of[feature] / TILE_LANES);
}

static int lane_of(const gb_grower *self, uint32_t feature) {
    return (int)(self->bins->place_of[feature] % TILE_LANES);
}

gb_status exposed_read(gb_grower *self, uint32_t node, gb_sum *cells, gb_error *error) {
    (void)error;
    for (uint32_t feature = 0; feature < self->bins->job.cuts->features; feature++)
        for (uint32_t bin = 0; bin < gb_bin_count(self->bins->job.cuts, feature); bin++)
            *cells++ = cell_sum(tile_of(self, node, feature), bin, lane_of(self, feature));
    return GB_OK;
}

gb_status exposed_write(gb_grower *self, uint32_t node, const gb_sum *cells, gb_error *error) {
    (void)error;
    if (node == 0) self->nodes[0].sum = gb_sum_total(cells, gb_bin_count(self->bins->job.cuts, 0));
    for (uint32_t feature = 0; feature < self->bins->job.cuts->features; feature++) {
        wide_bin *const bins = tile_of(self, node, feature).bins;
        for (uint32_t bin = 0; bin < gb_bin_count(self->bins->job.cuts, feature); bin++, cells++) {
            bins[bin].gradients[lane_of(self, feature)] = (double)cells->gradient;
            bins[bin].hessians[lane_of(self, feature)] = (double)cells->hessian;
        }
    }
    return GB_OK;
}
