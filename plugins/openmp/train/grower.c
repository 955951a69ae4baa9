/* A grower's memory, and the slots of the histogram and split groups. */
#include "train/grower.h"

#include "gb_host_memory.h"

/* Less work than this in a step, counted in cell updates, does not repay waking another thread. */
enum { WORK_A_THREAD = 1 << 15 };

static void release_all(void *const *arrays, size_t count) {
    for (size_t i = 0; i < count; i++)
        gb_plugin_host->release(arrays[i]);
}

static void destroy(gb_grower *self) {
    for (int32_t worker = 0; self->workspaces && worker < self->job.threads; worker++) {
        const workspace *const own = &self->workspaces[worker];
        void *const arrays[] = {own->tally.narrow, own->wide,     own->derived,
                                own->ranking,      own->segments, own->divider.level_sides,
                                own->estimates};
        release_all(arrays, GB_COUNT_OF(arrays));
    }
    rows_destroy(&self->lists);
    pool_destroy(&self->pool);
    void *const arrays[] = {self->workspaces, self->own_values,  self->nodes,       self->levels,
                            self->slots,      self->parents,     self->families,    self->pieces,
                            self->bests,      self->piece_cells, self->best_levels, self};
    release_all(arrays, GB_COUNT_OF(arrays));
}

static void measure(gb_grower *self) {
    const gb_bins *const bins = self->bins;
    uint64_t work =
        (uint64_t)bins->job.rows * bins->dense + bins->tile_starts[bins->tiles] * TILE_LANES;
    for (const panel *part = bins->panels; part < bins->panels + bins->panel_count; part++) {
        self->panel_room = GB_MAX(self->panel_room, panel_bins_before(bins, part, part->tiles));
        work += part->row_starts ? part->row_starts[bins->job.rows] + bins->job.rows
                                 : (uint64_t)bins->job.rows * part->row_entries;
    }
    for (uint32_t tile = 0; tile < bins->tiles; tile++)
        self->tile_room = GB_MAX(self->tile_room, tile_bins(bins, tile));
    for (uint32_t feature = 0; self->job.traits && feature < bins->job.cuts->features; feature++)
        if (self->job.traits[feature] == GB_NODE_CATEGORICAL)
            self->most_levels = GB_MAX(self->most_levels, gb_bin_count(bins->job.cuts, feature));
    self->job.threads = (int32_t)GB_MIN((uint64_t)self->job.threads, work / WORK_A_THREAD + 1);
}

static bool equip(const gb_grower *self, workspace *own) {
    const gb_host *const host = gb_plugin_host;
    own->tally.bins = self->bins;
    own->tally.narrow = host->allocate(self->panel_room, sizeof(narrow_bin));
    own->wide = host->allocate(self->panel_room, sizeof(wide_bin));
    own->derived = host->allocate(self->tile_room, sizeof(wide_bin));
    own->ranking = host->allocate(scan_levels_bytes(&self->rules, self->most_levels), 1);
    own->estimates = host->allocate(self->tile_room, sizeof *own->estimates);
    own->segments = host->allocate(self->job.most_nodes, sizeof *own->segments);
    own->divider.level_sides = host->allocate(self->most_levels, 1);
    divider_prepare(&own->divider);
    return own->tally.narrow && own->wide && own->derived && own->ranking && own->estimates &&
           own->segments && own->divider.level_sides;
}

static bool allocate_parts(gb_grower *self) {
    const gb_host *const host = gb_plugin_host;
    const gb_grower_job *const job = &self->job;
    const uint32_t rows = self->bins->job.rows, pieces = schedule_most_pieces(job->threads);
    self->workspaces = host->allocate(job->threads, sizeof *self->workspaces);
    self->own_values = host->allocate(job->keeps_gradients ? rows : 0, sizeof *self->own_values);
    self->nodes = host->allocate(job->most_nodes, sizeof *self->nodes);
    self->levels = host->allocate(job->most_nodes * gb_level_room(&self->rules), sizeof(uint32_t));
    self->slots = host->allocate(job->most_nodes, sizeof *self->slots);
    self->parents = host->allocate(job->most_nodes / 2, sizeof *self->parents);
    self->pieces = host->allocate(pieces, sizeof *self->pieces);
    self->piece_cells = host->allocate(pieces * self->panel_room, sizeof *self->piece_cells);
    if (!self->workspaces || !self->own_values || !self->nodes || !self->levels || !self->slots ||
        !self->parents || !self->pieces || !self->piece_cells)
        return false;
    for (int32_t worker = 0; worker < job->threads; worker++)
        if (!equip(self, &self->workspaces[worker])) return false;

    const uint64_t leaves = job->most_nodes / 2 + 1;
    const uint64_t affordable = job->shared ? 0 : job->pool_bytes / pool_slot_bytes(self->bins);
    return rows_create(&self->lists, rows, job->threads) &&
           pool_create(&self->pool, self->bins, (uint32_t)GB_MIN(leaves, affordable));
}

static gb_status create(gb_device *device, const gb_grower_job *job, gb_grower **grower,
                        gb_error *error) {
    (void)device;
    gb_grower *const self = gb_plugin_host->allocate(1, sizeof *self);
    if (!self) return GB_OUT_OF_MEMORY(error);
    self->job.size = sizeof self->job;
    self->rules.size = sizeof self->rules;
    gb_sized_copy(&self->job, job);
    gb_sized_copy(&self->rules, job->rules);
    self->bins = job->bins;
    measure(self);
    if (!allocate_parts(self)) {
        destroy(self);
        return GB_OUT_OF_MEMORY(error);
    }
    *grower = self;
    return GB_OK;
}

static gb_status read_growth(gb_grower *self, gb_growth *growth, gb_error *error) {
    (void)error;
    gb_sized_copy(growth, &self->growth);
    return GB_OK;
}

const gb_histogram_slots PER_ISA(histogram_slots) = {
    .size = sizeof(gb_histogram_slots),
    .create_bins = bins_create,
    .destroy_bins = bins_destroy,
    .bin = dense_fill,
    .list = bins_list,
    .read_bins = dense_read,
    .create_grower = create,
    .destroy_grower = destroy,
    .start = tree_start,
    .build = step_build,
    .partition = tree_partition,
    .sum = step_sum,
};

const gb_split_slots PER_ISA(split_slots) = {
    .size = sizeof(gb_split_slots),
    .find = step_find,
    .read = read_growth,
    .finish = tree_finish,
    .flush = gb_host_flush,
    .search = step_search,
};
