/* histogram.build and split.find. Unless histograms are exposed, each tile is summed, subtracted
 * and scanned while it is in the cache, and `find` only has to compare the threads' results. */
#include "team.h"
#include "train/grower.h"
#include "train/scan.h"

static void scan(const gb_grower *self, uint32_t node, uint32_t tile, tile_cells cells,
                 int32_t worker) {
    if (!may_split(self, node)) return;
    gb_split *const bests = self->bests + (size_t)worker * self->growth.open;
    scan_tile(&bests[node - first_open(self)], &self->criteria, self->nodes[node].sum, cells,
              self->bins->feature_at + (size_t)tile * TILE_LANES);
}

static void keep(const gb_grower *self, uint32_t slot, uint32_t tile, tile_cells cells) {
    void *const room = pool_tile(&self->pool, slot, tile).bins;
    const bool wide = cells.wide || self->job.exposes_histograms;
    if (wide)
        cells_widen(room, cells);
    else
        memcpy(room, cells.bins, tile_bytes(cells));
    *pool_form(&self->pool, slot, tile) = wide;
}

/* Everything that follows from one tile of the built node's histogram. */
static void use_tile(const gb_grower *self, const family *kin, uint32_t tile, tile_cells built,
                     int32_t worker) {
    if (self->slots[kin->built] != NO_SLOT) keep(self, self->slots[kin->built], tile, built);
    if (self->job.exposes_histograms) return;
    scan(self, kin->built, tile, built, worker);
    if (!kin->derived) return;

    const tile_cells parent = pool_tile(&self->pool, kin->parent_slot, tile);
    const bool kept = self->slots[kin->derived] != NO_SLOT;
    void *const room = kept ? parent.bins : self->workspaces[worker].derived;
    scan(self, kin->derived, tile, cells_subtract(room, parent, built), worker);
}

static void sum_whole(const gb_grower *self, const family *kin, uint32_t panel, int32_t worker) {
    workspace *const own = &self->workspaces[worker];
    const row_cursor rows = {.lists = &self->lists, .node = kin->built, .left = kin->rows};
    tally_rows(&own->tally, self->bins, panel, rows, self->values, &own->wide);
    for (uint32_t i = 0; i * TILE_LANES < panel_places(self->bins, panel); i++) {
        use_tile(self, kin, panel * PANEL_TILES + i, tally_tile(&own->tally, i), worker);
        tally_clear(&own->tally, i);
    }
}

static void sum_piece(const gb_grower *self, uint32_t index, int32_t worker) {
    const piece part = self->pieces[index];
    const family *const kin = &self->families[part.family];
    const uint32_t begin = (uint32_t)((uint64_t)kin->rows * part.index / part.count);
    const uint32_t end = (uint32_t)((uint64_t)kin->rows * (part.index + 1) / part.count);
    const row_cursor rows = {
        .lists = &self->lists, .node = kin->built, .passed = begin, .left = end - begin};
    tally *const own = &self->workspaces[worker].tally;
    tally_rows(own, self->bins, part.panel, rows, self->values, &self->piece_cells[index]);
    tally_spill(own);
}

/* The pieces, then each panel of each other family. */
static void sum_task(void *context, int64_t index, int32_t worker) {
    const gb_grower *const self = context;
    const int64_t whole = index - self->piece_count;
    if (whole < 0)
        sum_piece(self, (uint32_t)index, worker);
    else
        sum_whole(self, &self->families[self->pieced_count + whole / self->bins->panels],
                  (uint32_t)(whole % self->bins->panels), worker);
}

/* Each tile of each piece, of which only a panel's first piece has anything to do. */
static void join_task(void *context, int64_t index, int32_t worker) {
    const gb_grower *const self = context;
    const piece first = self->pieces[index / PANEL_TILES];
    const uint32_t within = index % PANEL_TILES, tile = first.panel * PANEL_TILES + within;
    if (first.index != 0 || tile >= self->bins->tiles) return;

    wide_panel *const parts = &self->piece_cells[index / PANEL_TILES];
    const tile_cells joined = {parts[0].tiles[within], tile_bins(self->bins, tile), true};
    for (uint32_t i = 1; i < first.count; i++)
        cells_add(joined.bins, (tile_cells){parts[i].tiles[within], joined.count, true});
    use_tile(self, &self->families[first.family], tile, joined, worker);
}

gb_status step_build(gb_grower *self, const gb_step *step, gb_error *error) {
    GB_TRY(schedule_step(self, step, error));
    for (size_t i = 0; i < (size_t)self->growth.open * self->job.threads; i++)
        self->bests[i] = gb_split_none();

    const int64_t wholes = (int64_t)(self->family_count - self->pieced_count) * self->bins->panels;
    team_for(self->job.threads, self->piece_count + wholes, sum_task, self);
    team_for(self->job.threads, (int64_t)self->piece_count * PANEL_TILES, join_task, self);

    for (const family *kin = self->families; kin < self->families + self->family_count; kin++)
        if (kin->derived && self->slots[kin->derived] == NO_SLOT)
            pool_return(&self->pool, kin->parent_slot);
    return GB_OK;
}

/* Each tile of each open node. */
static void scan_task(void *context, int64_t index, int32_t worker) {
    const gb_grower *const self = context;
    const uint32_t node = first_open(self) + (uint32_t)(index / self->bins->tiles);
    const uint32_t tile = (uint32_t)(index % self->bins->tiles);
    scan(self, node, tile, pool_tile(&self->pool, self->slots[node], tile), worker);
}

gb_status step_find(gb_grower *self, const gb_step *step, gb_error *error) {
    (void)step, (void)error;
    const size_t open = self->growth.open;
    if (self->job.exposes_histograms)
        team_for(self->job.threads, (int64_t)open * self->bins->tiles, scan_task, self);

    for (size_t i = 0; i < open; i++) {
        const gb_split *best = &self->bests[i];
        for (int32_t worker = 1; worker < self->job.threads; worker++)
            if (gb_split_precedes(&self->bests[worker * open + i], best))
                best = &self->bests[worker * open + i];
        gb_growth_node *const node = &self->nodes[first_open(self) + i];
        node->split = gb_split_settle(&self->criteria, node->sum, *best);
    }
    return GB_OK;
}
