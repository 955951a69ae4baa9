/* The search of a histogram for its best splits, with the subtraction that gives its sibling's.
 *
 * A thread holds a run of RUN bins of one feature in its registers. A team of threads covers a
 * group of features, neighbouring lanes taking neighbouring features, and yields one candidate. A
 * block is one or more teams, on neighbouring groups. */
#ifndef GPU_SEARCH_H
#define GPU_SEARCH_H

#include "gb_route.h"
#include "train/together.h"

GB_INLINE constexpr uint32_t gpu_team_threads(uint32_t run) {
    return GPU_GROUP * GPU_MOST_BINS / run;
}

struct gpu_search_shared {
    gb_sum of_waves[GPU_MOST_WAVES][GPU_GROUP];
    gb_sum missing[GPU_TILE];
    gb_split best[GPU_MOST_WAVES];
};

/* A thread's part of any histogram. */
struct gpu_part {
    uint32_t feature, first_bin;
    uint32_t bins; /* From the first to the feature's last; zero if there are none. */
    size_t word;   /* Of the first bin's gradient sum. */
};

template <uint32_t RUN>
GPU_INLINE gpu_part gpu_part_of(const gpu_table &table, uint32_t first_group) {
    const uint32_t team = gpu_thread() / gpu_team_threads(RUN);
    const uint32_t member = gpu_thread() % gpu_team_threads(RUN);
    const uint32_t feature = (first_group + team) * GPU_GROUP + member % GPU_GROUP;
    const uint32_t first_bin = member / GPU_GROUP * RUN;
    const uint32_t bins = feature < table.cuts.features ? gb_bin_count(&table.cuts, feature) : 0;
    const size_t line = (size_t)table.first_lines[feature / GPU_TILE] + first_bin;
    return {feature, first_bin, bins - GB_MIN(first_bin, bins),
            line * GPU_LINE + feature % GPU_TILE};
}

/* `words` is a histogram advanced to the thread's part. */
GPU_INLINE gb_sum gpu_cell_load(const uint64_t *words, uint32_t step) {
    return {(int64_t)words[step * GPU_LINE], (int64_t)words[step * GPU_LINE + GPU_TILE]};
}

GPU_INLINE void gpu_cell_store(uint64_t *words, uint32_t step, gb_sum cell) {
    words[step * GPU_LINE] = (uint64_t)cell.gradient;
    words[step * GPU_LINE + GPU_TILE] = (uint64_t)cell.hessian;
}

/* Adds a scratch histogram to `cells`, and leaves it zero. */
template <uint32_t RUN>
GPU_INLINE void gpu_drain(uint64_t *scratch, const gpu_part &part, gb_sum (&cells)[RUN]) {
    GPU_UNROLL
    for (uint32_t step = 0; step < RUN; step++)
        if (step < part.bins)
            cells[step] = gb_sum_add(cells[step], gpu_cell_load(scratch + part.word, step));
    GPU_UNROLL
    for (uint32_t step = 0; step < RUN; step++)
        if (step < part.bins) gpu_cell_store(scratch + part.word, step, {0, 0});
}

/* The sum of the feature's bins before the thread's own, and that of its bin 0. */
template <uint32_t RUN>
GPU_INLINE gb_sum sum_before(const gpu_part &part, const gb_sum (&cells)[RUN], gb_sum *missing) {
    gpu_search_shared *const shared = (gpu_search_shared *)gpu_shared();
    gb_sum own = cells[0];
    GPU_UNROLL
    for (uint32_t step = 1; step < RUN; step++)
        own = gb_sum_add(own, cells[step]);
    const gb_sum through = gpu_wave_prefix(own, GPU_GROUP);
    const uint32_t column = part.feature % GPU_GROUP;
    if (gpu_lane() >= GPU_WAVE - GPU_GROUP) shared->of_waves[gpu_wave()][column] = through;
    if (part.first_bin == 0) shared->missing[part.feature % GPU_TILE] = cells[0];
    gpu_barrier();

    const uint32_t team_waves = gpu_team_threads(RUN) / GPU_WAVE;
    gb_sum before = gb_sum_subtract(through, own);
    for (uint32_t wave = gpu_wave() / team_waves * team_waves; wave < gpu_wave(); wave++)
        before = gb_sum_add(before, shared->of_waves[wave][column]);
    *missing = shared->missing[part.feature % GPU_TILE];
    return before;
}

template <uint32_t RUN>
GPU_INLINE void submit_best(const gpu_tree &tree, const gpu_part &part, uint32_t node,
                            const gb_split &own) {
    gpu_search_shared *const shared = (gpu_search_shared *)gpu_shared();
    const gb_split of_wave = gpu_wave_best(own);
    if (gpu_lane() == 0) shared->best[gpu_wave()] = of_wave;
    gpu_barrier();

    const uint32_t team_waves = gpu_team_threads(RUN) / GPU_WAVE, group = part.feature / GPU_GROUP;
    if (gpu_wave() % team_waves != 0 || group >= tree.groups) return;
    const gb_split of_team = gpu_wave_best(
        gpu_lane() < team_waves ? shared->best[gpu_wave() + gpu_lane()] : gb_split_none());
    const size_t rank = node - tree.state->first_open;
    if (gpu_lane() == 0) tree.candidates[rank * tree.groups + group] = of_team;
}

template <uint32_t RUN>
GPU_INLINE void search_node(const gpu_tree &tree, const gpu_part &part, uint32_t node,
                            const gb_sum (&cells)[RUN]) {
    const gb_criteria criteria = tree.state->criteria;
    const gb_sum total = tree.nodes[node].sum;
    gb_sum missing;
    gb_sum below = sum_before(part, cells, &missing);
    below = gb_sum_subtract(below, missing);

    gb_split best = gb_split_none();
    GPU_UNROLL
    for (uint32_t step = 0; step < RUN; step++) {
        const uint32_t bin = part.first_bin + step;
        below = gb_sum_add(below, cells[step]);
        /* After an empty bin, the split is the one before it again, which wins the tie. */
        if (step < part.bins && (bin == 1 || (bin > 1 && !gb_sum_is_zero(cells[step]))))
            gb_split_consider(&best, &criteria, total, below, missing, (int32_t)part.feature, bin);
    }
    submit_best<RUN>(tree, part, node, best);
}

GPU_INLINE uint64_t *pooled(const gpu_tree &tree, const gpu_part &part, uint32_t histogram) {
    return tree.pool + histogram * tree.histogram_words + part.word;
}

/* Searches a build and its sibling, and stores their histograms if `keeps`. `cells` are the build's
 * own, and zero past the feature's last bin. Either child may take over the parent's place in the
 * pool, which is safe because a thread writes only what it has just read. */
template <uint32_t RUN>
GPU_INLINE void gpu_search(const gpu_tree &tree, const gpu_part &part, const gpu_build &build,
                           bool keeps, gb_sum (&cells)[RUN]) {
    uint32_t node = build.node, histogram = build.histogram;
    for (;;) {
        search_node(tree, part, node, cells);
        const bool subtracts = node == build.node && build.sibling != GPU_NONE;
        const bool stores = keeps && histogram != GPU_NONE;
        gb_sum parent[RUN] = {};
        GPU_UNROLL
        for (uint32_t step = 0; step < RUN; step++)
            if (subtracts && step < part.bins)
                parent[step] = gpu_cell_load(pooled(tree, part, build.parent_histogram), step);
        GPU_UNROLL
        for (uint32_t step = 0; step < RUN; step++) {
            if (stores && step < part.bins)
                gpu_cell_store(pooled(tree, part, histogram), step, cells[step]);
            cells[step] = gb_sum_subtract(parent[step], cells[step]);
        }
        if (!subtracts) return;
        node = build.sibling;
        histogram = build.sibling_histogram;
    }
}

#endif
