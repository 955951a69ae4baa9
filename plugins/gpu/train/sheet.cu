/* Searches the features that are set aside (aside.h). A block fills one slot of one node. */
#include "gb_category.h"
#include "train/few_bins.h"
#include "train/grower.h"
#include "train/together.h"

constexpr uint32_t THREADS = 256, MOST_BLOCKS = 1 << 20;

struct sheet_arguments {
    gpu_tree tree;
    gpu_sheet sheet;
    bool first;
};

/* Two lists of gb_level follow, each with room for a shortlist and a level a thread. */
struct __attribute__((aligned(16))) sheet_shared {
    gb_sum prefixes[GPU_MOST_WAVES]; /* gpu_block_prefix's. */
    gb_split bests[THREADS / GPU_LEAST_WAVE];
};

/* One node's search. `best` is each thread's own, but the same in all after a categorical feature.
 */
struct seeker {
    gb_criteria criteria;
    gb_sum total;
    gb_split best;
    uint32_t *levels; /* The slot's. */
    uint32_t room;
};

GPU_INLINE gb_split block_best(const gb_split &own) {
    gb_split *const bests = ((sheet_shared *)gpu_shared())->bests;
    const gb_split of_wave = gpu_wave_best(own);
    gpu_barrier();
    if (gpu_lane() == 0) bests[gpu_wave()] = of_wave;
    gpu_barrier();
    gb_split found = gb_split_none();
    if (gpu_lane() < THREADS / GPU_WAVE) found = bests[gpu_lane()];
    return gpu_wave_best(found);
}

GPU_INLINE void search_many_bins(seeker &self, const gpu_column &column, uint32_t traits,
                                 const gpu_cell *cells) {
    gb_sum passed = {0, 0};
    for (uint32_t first = 1; first < column.bins; first += THREADS) {
        const uint32_t bin = first + gpu_thread();
        gb_sum own = {0, 0};
        if (bin < column.bins) own = cells[bin].sum;
        const gb_sum below = gb_sum_add(gpu_block_prefix(own, &passed), own);
        if (bin < column.bins)
            gb_split_consider(&self.best, &self.criteria, self.total, below, cells[0].sum,
                              (int32_t)column.feature, traits, bin);
    }
}

/* The common levels nearest one end of the ranking, in order, in shared memory. */
struct shortlist {
    gb_level *levels;
    uint32_t count, common;
};

/* Each batch of bins adds those that beat the list's last. Then every level counts the others that
 * precede it, which is its place in the other list. */
GPU_INLINE shortlist rank_levels(const seeker &self, const gpu_column &column,
                                 const gpu_cell *cells, gb_end end) {
    gb_level *from = (gb_level *)((sheet_shared *)gpu_shared() + 1),
             *to = from + self.room + THREADS;
    gpu_tally found = {0, 0}; /* The levels in the list, and the common ones. */
    for (uint32_t first = 0; first < column.bins; first += THREADS) {
        const uint32_t bin = first + gpu_thread(), kept = found.nodes;
        gb_sum sum = {0, 0};
        if (bin < column.bins) sum = cells[bin].sum;
        const bool common = gb_level_is_common(&self.criteria, sum);
        const gb_level level = gb_level_make(&self.criteria, self.total, sum, bin);
        const bool enters =
            common && (kept < self.room || gb_level_precedes(level, from[kept - 1], end));
        const uint32_t place = gpu_block_prefix(gpu_tally{enters, common}, &found).nodes;
        if (found.nodes == kept) continue;
        if (enters) from[place] = level;
        gpu_barrier();
        for (uint32_t own = gpu_thread(); own < found.nodes; own += THREADS) {
            uint32_t rank = 0;
            for (uint32_t other = 0; other < found.nodes; other++)
                rank += other != own && gb_level_precedes(from[other], from[own], end);
            to[rank] = from[own];
        }
        gpu_barrier();
        found.nodes = GB_MIN(found.nodes, self.room);
        gb_level *const ranked = to;
        to = from;
        from = ranked;
    }
    return {from, found.nodes, found.rows};
}

/* As gb_levels_list, with each level counting those of lower bins. */
GPU_INLINE void list_levels(const seeker &self, const gb_level *ranked) {
    for (uint32_t own = gpu_thread(); own < self.best.bin; own += THREADS) {
        uint32_t place = 0;
        for (uint32_t other = 0; other < self.best.bin; other++)
            place += ranked[other].bin < ranked[own].bin;
        self.levels[place] = ranked[own].bin;
    }
}

GPU_INLINE void search_runs(seeker &self, const gpu_column &column, const gpu_cell *cells,
                            gb_end end) {
    const shortlist list = rank_levels(self, column, cells, end);
    gb_sum passed = {0, 0};
    for (uint32_t first = 0; first < list.count; first += THREADS) {
        const uint32_t index = first + gpu_thread();
        gb_sum own = {0, 0};
        if (index < list.count) own = cells[list.levels[index].bin].sum;
        const gb_sum run = gb_sum_add(gpu_block_prefix(own, &passed), own);
        if (index < list.count)
            gb_category_consider_run(&self.best, &self.criteria, self.total, run,
                                     (int32_t)column.feature, end, index + 1, list.common);
    }
    self.best = block_best(self.best);
    if (self.best.feature == (int32_t)column.feature && self.best.choice == (uint32_t)end)
        list_levels(self, list.levels);
}

GPU_INLINE void search_levels(seeker &self, const gb_rules *rules, const gpu_column &column,
                              const gpu_cell *cells) {
    if (!gb_category_is_few(rules, column.bins)) {
        for (uint32_t end = GB_LOWEST; end <= GB_HIGHEST; end++)
            search_runs(self, column, cells, (gb_end)end);
        return;
    }
    for (uint32_t bin = gpu_thread(); bin < column.bins; bin += THREADS)
        gb_category_consider_alone(&self.best, &self.criteria, self.total, cells[bin].sum,
                                   (int32_t)column.feature, bin);
    self.best = block_best(self.best);
    if (self.best.feature == (int32_t)column.feature && gpu_thread() == 0)
        self.levels[0] = self.best.choice;
}

GPU_INLINE void search_slot(const sheet_arguments &job, uint32_t rank, uint32_t slot) {
    const gpu_tree &tree = job.tree;
    const gpu_sheet &sheet = job.sheet;
    const uint32_t node = tree.state->first_open + rank;
    const gpu_cell *const cells = sheet.cells + (size_t)(rank - sheet.first_rank) * sheet.width;
    gb_split *const candidate = gpu_candidates(&tree, rank) + tree.groups + slot;
    seeker self = {gb_criteria_at(&tree.state->criteria, &tree.nodes[node]), tree.nodes[node].sum,
                   gb_split_none(), gpu_slot_levels(&tree, rank, slot), tree.level_room};
    if (!job.first) self.best = *candidate;

    for (uint32_t index = slot; index < sheet.large_count; index += tree.slots) {
        const gpu_column column = sheet.large[index];
        const gpu_cell *const own = cells + (column.first_cell - sheet.first_cell);
        const uint32_t mark = gpu_mark(&tree, node, column.feature);
        if (mark == GB_NODE_CATEGORICAL)
            search_levels(self, tree.rules, column, own);
        else if (mark != GPU_BARRED)
            search_many_bins(self, column, mark, own);
    }
    for (uint32_t index = slot * THREADS + gpu_thread(); index < sheet.small_count;
         index += tree.slots * THREADS) {
        const gpu_column column = sheet.small[index];
        const uint32_t mark = gpu_mark(&tree, node, column.feature);
        if (mark != GPU_BARRED)
            gpu_search_few_bins(&self.best, self.criteria, self.total, column, mark,
                                cells + (column.first_cell - sheet.first_cell));
    }
    const gb_split best = block_best(self.best);
    if (gpu_thread() == 0) *candidate = best;
}

GPU_KERNEL(THREADS) void search_sheet(const sheet_arguments job) {
    gpu_await();
    const uint32_t slots = job.tree.slots,
                   open = job.tree.state->count - job.tree.state->first_open;
    const uint32_t end = GB_MIN(job.sheet.first_rank + job.sheet.ranks, open);
    for (uint32_t rank = job.sheet.first_rank + gpu_block() / slots; rank < end;
         rank += gpu_blocks() / slots)
        search_slot(job, rank, gpu_block() % slots);
}

gb_status gpu_search_sheet(gb_grower *grower, const gpu_sheet *sheet, bool first, gb_error *error) {
    const gpu_tree &tree = grower->tree;
    const size_t lists = 2 * (tree.level_room + THREADS) * sizeof(gb_level);
    const vendor_shape shape = {GB_MIN(sheet->ranks, MOST_BLOCKS / GPU_ASIDE_SLOTS) * tree.slots,
                                THREADS, (uint32_t)(sizeof(sheet_shared) + lists), true};
    return gpu_launch(grower->queue, search_sheet, shape, sheet_arguments{tree, *sheet, first},
                      error);
}
