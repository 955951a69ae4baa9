/* histogram.build and split.find. Each tile is summed, subtracted and scanned while it is in the
 * cache, and `find` only has to compare the threads' results. In a shared tree, a tile leaves for
 * the core once it is summed, and is scanned as it comes back. */
#include "gb_eligible.h"
#include "team.h"
#include "train/grower.h"
#include "train/shared.h"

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
        .ranking = self->workspaces[worker].ranking,
        .estimates = self->workspaces[worker].estimates,
    };
    const gb_cuts *const cuts = self->bins->job.cuts;
    const uint32_t fold = tile_fold(self->bins, tile);
    numeric_lanes numeric = {0};
    uint32_t numeric_bins = 0;
    for (int lane = 0; lane < TILE_LANES; lane++) {
        const uint32_t feature = self->bins->feature_at[(size_t)tile * TILE_LANES + lane];
        numeric.features[lane] = NO_FEATURE;
        if (feature == NO_FEATURE ||
            !gb_feature_is_eligible(&self->rules, self->nodes, node, self->job.groups,
                                    self->job.group_words, cuts->features, feature))
            continue;
        const uint8_t traits = self->job.traits ? self->job.traits[feature] : 0;
        const uint32_t count = gb_bin_count(cuts, feature);
        if (traits == GB_NODE_CATEGORICAL) {
            scan_levels(&search, &(category_cells){cells, (int32_t)feature, count, lane, fold});
        } else if (fold > 0) {
            scan_folded(&search, cells, feature, traits);
        } else {
            numeric.features[lane] = feature;
            numeric.traits[lane] = traits;
            numeric_bins = GB_MAX(numeric_bins, count);
        }
    }
    cells.count = numeric_bins;
    scan_thresholds(&search, cells, &numeric);
}

static void keep(const gb_grower *self, uint32_t slot, uint32_t tile, tile_cells cells) {
    *pool_form(&self->pool, slot, tile) = cells.wide;
    memcpy(pool_tile(&self->pool, slot, tile).bins, cells.bins, tile_bytes(cells));
}

/* Everything that follows from one tile of the built node's histogram. */
static void use_tile(const gb_grower *self, const family *kin, uint32_t tile, tile_cells built,
                     int32_t worker) {
    if (self->job.shared) {
        shared_put(shared_histogram(self, kin->built), self->bins, tile, built);
        return;
    }
    if (self->slots[kin->built] != NO_SLOT) keep(self, self->slots[kin->built], tile, built);
    scan(self, kin->built, tile, built, worker);
    if (!kin->derived) return;

    const tile_cells parent = pool_tile(&self->pool, kin->parent_slot, tile);
    const bool kept = self->slots[kin->derived] != NO_SLOT;
    void *const room = kept ? parent.bins : self->workspaces[worker].derived;
    scan(self, kin->derived, tile, cells_subtract(room, parent, built), worker);
}

/* Every panel sees the same rows, so the first speaks for all. */
static void note_magnitude(const gb_grower *self, uint32_t node, const tally *done) {
    if (self->job.shared && done->panel == self->bins->panels)
        __atomic_fetch_add(&shared_histogram(self, node)->magnitude, done->magnitude,
                           __ATOMIC_RELAXED);
}

/* Passes over the features that neither the node nor any below it may use. */
static void choose_lanes(const gb_grower *self, uint32_t node, const panel *part, tally *own) {
    const bool all =
        self->job.shared || (self->rules.colsample_bytree >= 1 && self->job.group_words == 0);
    memset(own->lanes, all ? EVERY_LANE : 0, sizeof own->lanes);
    for (uint32_t i = 0; !all && i < part->stack_count; i++) {
        const uint32_t *const features =
            self->bins->feature_at + (size_t)part->stacks[i].first_tile * TILE_LANES;
        for (uint32_t place = 0; place < part->stacks[i].tiles * TILE_LANES; place++)
            if (features[place] != NO_FEATURE &&
                gb_feature_is_in_play(&self->rules, self->nodes, node, self->job.groups,
                                      self->job.group_words, self->bins->job.cuts->features,
                                      features[place]))
                own->lanes[i] |= 1 << place % TILE_LANES;
    }
}

static void sum_whole(const gb_grower *self, const family *kin, const panel *part, int32_t worker) {
    workspace *const own = &self->workspaces[worker];
    const row_cursor rows = {.lists = &self->lists, .node = kin->built, .left = kin->rows};
    choose_lanes(self, kin->built, part, &own->tally);
    tally_rows(&own->tally, part, rows, self->values, own->wide);
    note_magnitude(self, kin->built, &own->tally);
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
    choose_lanes(self, kin->built, &self->bins->panels[part.panel], own);
    tally_rows(own, &self->bins->panels[part.panel], rows, self->values,
               self->piece_cells + index * self->panel_room);
    tally_spill(own);
    note_magnitude(self, kin->built, own);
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
    const piece own = self->pieces[index / PANEL_STACKS];
    const panel *const part = &self->bins->panels[own.panel];
    wide_bin *const first =
        self->piece_cells + (index / PANEL_STACKS - own.index) * self->panel_room;

    for (uint32_t tile = own.index * PANEL_STACKS + index % PANEL_STACKS; tile < part->tiles;
         tile += own.count * PANEL_STACKS) {
        wide_bin *const bins = first + panel_bins_before(self->bins, part, tile);
        const uint32_t count = tile_bins(self->bins, part->first_tile + tile);
        for (uint32_t i = 1; i < own.count; i++)
            cells_add(bins, (tile_cells){bins + i * self->panel_room, count, true});
        use_tile(self, &self->families[own.family], part->first_tile + tile,
                 (tile_cells){bins, count, true}, worker);
    }
}

static void sum_families(gb_grower *self) {
    const int64_t wholes =
        (int64_t)(self->family_count - self->pieced_count) * self->bins->panel_count;
    team_for(self->job.threads, self->piece_count + wholes, sum_task, self);
    team_for(self->job.threads, (int64_t)self->piece_count * PANEL_STACKS, join_task, self);
}

/* Here and below, the nodes from `first` up to `end` are open. */
static void forget_bests(gb_grower *self, uint32_t first, uint32_t end) {
    for (size_t worker = 0; worker < (size_t)self->job.threads; worker++)
        for (uint32_t node = first; node < end; node++)
            self->bests[worker * self->growth.open + node - first_open(self)] = gb_split_none();
}

static void settle_splits(gb_grower *self, uint32_t first, uint32_t end) {
    const size_t open = self->growth.open, room = gb_level_room(&self->rules);
    for (uint32_t index = first; index < end; index++) {
        size_t best = index - first_open(self);
        for (size_t rival = best + open; rival < open * self->job.threads; rival += open)
            if (gb_split_precedes(&self->bests[rival], &self->bests[best])) best = rival;
        gb_growth_node *const node = &self->nodes[index];
        const gb_criteria criteria = gb_criteria_at(&self->criteria, node);
        node->split = gb_split_settle(&criteria, node->sum, self->bests[best]);
        if (node->split.flags & GB_NODE_CATEGORICAL)
            memcpy(levels_of(self, index), self->best_levels + best * room,
                   node->split.bin * sizeof *self->levels);
    }
}

gb_status step_build(gb_grower *self, const gb_step *step, gb_error *error) {
    GB_TRY(schedule_step(self, step, error));
    forget_bests(self, first_open(self), self->growth.count);
    sum_families(self);
    for (const family *kin = self->families; kin < self->families + self->family_count; kin++)
        if (kin->derived && self->slots[kin->derived] == NO_SLOT)
            pool_return(&self->pool, kin->parent_slot);
    return GB_OK;
}

gb_status step_find(gb_grower *self, const gb_step *step, gb_error *error) {
    (void)step, (void)error;
    settle_splits(self, first_open(self), self->growth.count);
    return GB_OK;
}

gb_status step_sum(gb_grower *self, const gb_step *step, const gb_node_batch *batch,
                   gb_error *error) {
    self->batch = batch;
    GB_TRY(schedule_step(self, step, error));
    for (uint32_t i = 0; i < batch->count; i++)
        batch->histograms[i].magnitude = 0;
    sum_families(self);
    return GB_OK;
}

/* Each tile of each node of the batch. */
static void search_task(void *context, int64_t index, int32_t worker) {
    const gb_grower *const self = context;
    const uint32_t node = self->batch->first + (uint32_t)(index / self->bins->tiles);
    const uint32_t tile = (uint32_t)(index % self->bins->tiles);
    const gb_histogram *const histogram = shared_histogram(self, node);
    if (!histogram->cells) return;
    scan(self, node, tile,
         shared_get(histogram, self->bins, tile, self->workspaces[worker].derived), worker);
}

gb_status step_search(gb_grower *self, const gb_step *step, const gb_node_batch *batch,
                      gb_error *error) {
    (void)step, (void)error;
    self->batch = batch;
    if (batch->first == 0) self->nodes[0].sum = batch->root;
    forget_bests(self, batch->first, batch->first + batch->count);
    team_for(self->job.threads, (int64_t)batch->count * self->bins->tiles, search_task, self);
    settle_splits(self, batch->first, batch->first + batch->count);
    return GB_OK;
}
