/* histogram.build and split.find. Unless histograms are exposed, each tile is summed, subtracted
 * and scanned while it is in the cache, and `find` only has to compare the threads' results. */
#include "gb_eligible.h"
#include "team.h"
#include "train/grower.h"
#include "train/scan.h"

static void scan(const gb_grower *self, uint32_t node, uint32_t tile, tile_cells cells,
                 int32_t worker) {
    if (!may_split(self, node)) return;
    const size_t own = (size_t)worker * self->growth.open + node - first_open(self);
    const seeker search = {
        .criteria = gb_criteria_at(&self->criteria, &self->nodes[node]),
        .total = self->nodes[node].sum,
        .best = &self->bests[own],
        .levels = self->best_levels + own * gb_level_room(&self->rules),
        .rules = &self->rules,
        .ends = self->workspaces[worker].ends,
    };
    const gb_cuts *const cuts = self->bins->job.cuts;
    numeric_lanes numeric = {0};
    uint32_t numeric_bins = 0;
    for (int lane = 0; lane < TILE_LANES; lane++) {
        const uint32_t feature = self->bins->feature_at[(size_t)tile * TILE_LANES + lane];
        numeric.features[lane] = NO_FEATURE;
        if (feature == NO_FEATURE ||
            !gb_feature_is_eligible(&self->rules, self->nodes, node, self->job.groups,
                                    self->job.group_words, cuts->features, feature))
            continue;
        cells.count = gb_bin_count(cuts, feature);
        if (self->job.traits && self->job.traits[feature] == GB_NODE_CATEGORICAL) {
            scan_levels(&search, cells, lane, (int32_t)feature);
        } else {
            numeric.features[lane] = feature;
            numeric.traits[lane] = self->job.traits ? self->job.traits[feature] : 0;
            numeric_bins = GB_MAX(numeric_bins, cells.count);
        }
    }
    cells.count = numeric_bins;
    scan_thresholds(&search, cells, &numeric);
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

static void sum_whole(const gb_grower *self, const family *kin, const panel *part, int32_t worker) {
    workspace *const own = &self->workspaces[worker];
    const row_cursor rows = {.lists = &self->lists, .node = kin->built, .left = kin->rows};
    tally_rows(&own->tally, part, rows, self->values, own->wide);
    for (uint32_t i = 0; i < part->tiles; i++) {
        use_tile(self, kin, part->first_tile + i, tally_tile(&own->tally, i), worker);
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
    tally_rows(own, &self->bins->panels[part.panel], rows, self->values,
               self->piece_cells + index * self->panel_room);
    tally_spill(own);
}

/* The pieces, then each panel of each other family. */
static void sum_task(void *context, int64_t index, int32_t worker) {
    const gb_grower *const self = context;
    const int64_t whole = index - self->piece_count;
    if (whole < 0)
        sum_piece(self, (uint32_t)index, worker);
    else
        sum_whole(self, &self->families[self->pieced_count + whole / self->bins->panel_count],
                  &self->bins->panels[whole % self->bins->panel_count], worker);
}

/* A panel's pieces share out its tiles, each piece's over a few tasks. */
static void join_task(void *context, int64_t index, int32_t worker) {
    const gb_grower *const self = context;
    const piece own = self->pieces[index / DENSE_TILES];
    const panel *const part = &self->bins->panels[own.panel];
    wide_bin *const first =
        self->piece_cells + (index / DENSE_TILES - own.index) * self->panel_room;

    for (uint32_t tile = own.index * DENSE_TILES + index % DENSE_TILES; tile < part->tiles;
         tile += own.count * DENSE_TILES) {
        wide_bin *const bins = first + panel_bins_before(self->bins, part, tile);
        const uint32_t count = tile_bins(self->bins, part->first_tile + tile);
        for (uint32_t i = 1; i < own.count; i++)
            cells_add(bins, (tile_cells){bins + i * self->panel_room, count, true});
        use_tile(self, &self->families[own.family], part->first_tile + tile,
                 (tile_cells){bins, count, true}, worker);
    }
}

gb_status step_build(gb_grower *self, const gb_step *step, gb_error *error) {
    GB_TRY(schedule_step(self, step, error));
    for (size_t i = 0; i < (size_t)self->growth.open * self->job.threads; i++)
        self->bests[i] = gb_split_none();

    const int64_t wholes =
        (int64_t)(self->family_count - self->pieced_count) * self->bins->panel_count;
    team_for(self->job.threads, self->piece_count + wholes, sum_task, self);
    team_for(self->job.threads, (int64_t)self->piece_count * DENSE_TILES, join_task, self);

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

    const size_t room = gb_level_room(&self->rules);
    for (uint32_t i = 0; i < open; i++) {
        size_t best = i;
        for (size_t rival = i + open; rival < open * self->job.threads; rival += open)
            if (gb_split_precedes(&self->bests[rival], &self->bests[best])) best = rival;
        gb_growth_node *const node = &self->nodes[first_open(self) + i];
        const gb_criteria criteria = gb_criteria_at(&self->criteria, node);
        node->split = gb_split_settle(&criteria, node->sum, self->bests[best]);
        if (node->split.flags & GB_NODE_CATEGORICAL)
            memcpy(levels_of(self, first_open(self) + i), self->best_levels + best * room,
                   node->split.bin * sizeof *self->levels);
    }
    return GB_OK;
}
