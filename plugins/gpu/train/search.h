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

/* As much of a split as gb_split_precedes needs within one group, where a bin bids only once. */
struct __attribute__((packed, aligned(4))) gpu_bid {
    double score;
    uint32_t column_and_bin;
};

struct gpu_search_shared {
    gpu_real_sum of_waves[GPU_MOST_WAVES][GPU_GROUP];
    gpu_real_sum missing[GPU_TILE];
    gpu_bid bids[GPU_MOST_WAVES];
};

/* A thread's part of any histogram. */
struct gpu_part {
    uint32_t place, first_bin;
    uint32_t bins; /* From the first to the feature's last; zero if there are none. */
    size_t cell;   /* Of the first bin. */
};

template <uint32_t RUN>
GPU_INLINE gpu_part gpu_part_of(const gpu_table &table, uint32_t first_group) {
    const uint32_t team = gpu_thread() / gpu_team_threads(RUN);
    const uint32_t member = gpu_thread() % gpu_team_threads(RUN);
    const uint32_t place = (first_group + team) * GPU_GROUP + member % GPU_GROUP;
    const uint32_t first_bin = member / GPU_GROUP * RUN;
    const uint32_t bins = place < table.dense ? table.columns[place].bins : 0;
    const size_t line = (size_t)table.first_lines[place / GPU_TILE] + first_bin;
    return {place, first_bin, bins - GB_MIN(first_bin, bins), line * GPU_TILE + place % GPU_TILE};
}

GPU_INLINE gpu_real_sum as_real(gb_sum sum) {
    return {(double)sum.gradient, (double)sum.hessian};
}

GPU_INLINE gb_sum as_whole(gpu_real_sum sum) {
    return {(int64_t)sum.gradient, (int64_t)sum.hessian};
}

GPU_INLINE gpu_real_sum less(gpu_real_sum a, gpu_real_sum b) {
    return {a.gradient - b.gradient, a.hessian - b.hessian};
}

template <typename Cell>
GPU_INLINE Cell load_cell(const Cell *histogram, const gpu_part &part, uint32_t step) {
    return step < part.bins ? histogram[part.cell + step * GPU_TILE] : Cell{};
}

template <uint32_t RUN>
GPU_INLINE void store_cells(gpu_real_sum *histogram, const gpu_part &part,
                            const gpu_real_sum (&cells)[RUN]) {
    GPU_UNROLL
    for (uint32_t step = 0; step < RUN; step++)
        if (step < part.bins) histogram[part.cell + step * GPU_TILE] = cells[step];
}

template <uint32_t RUN>
GPU_INLINE void gpu_add_scratch(const gpu_cell *scratch, const gpu_part &part,
                                gpu_real_sum (&cells)[RUN]) {
    GPU_UNROLL
    for (uint32_t step = 0; step < RUN; step++)
        cells[step] = gpu_add(cells[step], as_real(load_cell(scratch, part, step).sum));
}

template <uint32_t RUN> GPU_INLINE void gpu_clear_scratch(gpu_cell *scratch, const gpu_part &part) {
    GPU_UNROLL
    for (uint32_t step = 0; step < RUN; step++)
        if (step < part.bins) scratch[part.cell + step * GPU_TILE] = {};
}

/* The sum of the feature's bins before the thread's own, and that of its bin 0. */
template <uint32_t RUN>
GPU_INLINE gpu_real_sum sum_before(const gpu_part &part, const gpu_real_sum (&cells)[RUN],
                                   gpu_real_sum *missing) {
    gpu_search_shared *const shared = (gpu_search_shared *)gpu_shared();
    gpu_real_sum own = cells[0];
    GPU_UNROLL
    for (uint32_t step = 1; step < RUN; step++)
        own = gpu_add(own, cells[step]);
    const gpu_real_sum through = gpu_wave_prefix(own, GPU_GROUP);
    const uint32_t column = part.place % GPU_GROUP;
    if (gpu_lane() >= GPU_WAVE - GPU_GROUP) shared->of_waves[gpu_wave()][column] = through;
    if (part.first_bin == 0) shared->missing[part.place % GPU_TILE] = cells[0];
    gpu_barrier();

    const uint32_t team_waves = gpu_team_threads(RUN) / GPU_WAVE, rank = gpu_wave() % team_waves;
    gpu_real_sum before = less(through, own);
    GPU_UNROLL
    for (uint32_t earlier = 1; earlier < team_waves; earlier++)
        if (earlier <= rank)
            before = gpu_add(before, shared->of_waves[gpu_wave() - earlier][column]);
    *missing = shared->missing[part.place % GPU_TILE];
    return before;
}

/* The highest score in a run, at the first step that has it. */
struct gpu_peak {
    double score;
    uint32_t step;
};

/* `left` is the sum that goes left besides the run's own bins. */
template <uint32_t RUN>
GPU_INLINE gpu_peak find_peak(const gb_criteria &criteria, uint32_t mark, const gpu_part &part,
                              gpu_real_sum total, gpu_real_sum left,
                              const gpu_real_sum (&cells)[RUN]) {
    gpu_peak peak = {GB_NO_SCORE, 0};
    GPU_UNROLL
    for (uint32_t step = 0; step < RUN; step++) {
        left = gpu_add(left, cells[step]);
        const gpu_real_sum right = less(total, left);
        const double score = gb_children_score(&criteria, gb_direction(mark), left.gradient,
                                               left.hessian, right.gradient, right.hessian);
        /* Bin 0 is no split. Steps past the last bin repeat its score, so they never win. */
        if (score > peak.score && part.first_bin + step > 0) peak = {score, step};
    }
    return peak;
}

/* As gb_split_consider, tries missing values on the right and, if there are any, on the left. */
template <uint32_t RUN>
GPU_INLINE gpu_peak search_run(const gb_criteria &criteria, uint32_t mark, const gpu_part &part,
                               gpu_real_sum total, gpu_real_sum below, gpu_real_sum missing,
                               const gpu_real_sum (&cells)[RUN]) {
    const uint32_t ways = part.bins == 0 || mark & GB_NODE_CATEGORICAL    ? 0
                          : missing.gradient == 0 && missing.hessian == 0 ? 1
                                                                          : 2;
    gb_criteria plain = criteria; /* The usual rules, as constants that shorten the formula. */
    plain.alpha = 0;
    plain.row_mask = 0;
    plain.bounded = false;
    const bool is_plain = criteria.alpha == 0 && criteria.row_mask == 0 && !criteria.bounded;

    gpu_peak best = {GB_NO_SCORE, 0};
    for (uint32_t way = 0; way < ways; way++, below = gpu_add(below, missing)) {
        const gpu_peak peak = is_plain ? find_peak(plain, 0, part, total, below, cells)
                                       : find_peak(criteria, mark, part, total, below, cells);
        if (peak.score > best.score || (peak.score == best.score && peak.step < best.step))
            best = peak;
    }
    return best;
}

GPU_INLINE bool outbids(gpu_bid a, gpu_bid b) {
    return a.score > b.score || (a.score == b.score && a.column_and_bin < b.column_and_bin);
}

/* True in one thread of each team. */
template <uint32_t RUN> GPU_INLINE bool wins(gpu_bid own) {
    gpu_search_shared *const shared = (gpu_search_shared *)gpu_shared();
    gpu_bid best = own;
    GPU_UNROLL
    for (uint32_t distance = 1; distance < GPU_WAVE; distance *= 2) {
        const gpu_bid other = gpu_shuffle(best, gpu_lane() ^ distance);
        if (outbids(other, best)) best = other;
    }
    if (gpu_lane() == 0) shared->bids[gpu_wave()] = best;
    gpu_barrier();

    const uint32_t team_waves = gpu_team_threads(RUN) / GPU_WAVE;
    const gpu_bid rival =
        shared->bids[gpu_wave() / team_waves * team_waves + gpu_lane() % team_waves];
    return gpu_ballot(outbids(rival, best)) == 0 && best.column_and_bin == own.column_and_bin;
}

template <uint32_t RUN>
GPU_INLINE void export_cells(const gpu_tree &tree, const gpu_part &part, size_t rank,
                             const gpu_real_sum (&cells)[RUN]) {
    gpu_cell *const first =
        tree.exports + rank * tree.export_width + tree.export_cells[part.place] + part.first_bin;
    GPU_UNROLL
    for (uint32_t step = 0; step < RUN; step++)
        if (step < part.bins) first[step] = {as_whole(cells[step])};
}

static_assert(GPU_BARRED & GB_NODE_CATEGORICAL, "one test skips both kinds of feature");

/* Bins compete by their scores alone, and only the winner is made into a split. */
template <uint32_t RUN>
GPU_INLINE void search_node(const gpu_tree &tree, const gpu_part &part, uint32_t node,
                            const gpu_real_sum (&cells)[RUN]) {
    const gb_criteria criteria = gb_criteria_at(&tree.state->criteria, &tree.nodes[node]);
    const gb_sum total = tree.nodes[node].sum;
    const size_t rank = node - tree.state->first_open;
    const uint32_t mark =
        tree.marks && part.bins > 0 ? tree.marks[rank * tree.table.dense + part.place] : 0;
    if (mark == GB_NODE_CATEGORICAL) export_cells(tree, part, rank, cells);
    gpu_real_sum missing;
    gpu_real_sum below = sum_before(part, cells, &missing);
    below = less(below, missing);

    const gpu_peak peak = search_run(criteria, mark, part, as_real(total), below, missing, cells);
    const uint32_t bin = part.first_bin + peak.step, group = part.place / GPU_GROUP;
    if (!wins<RUN>({peak.score, part.place % GPU_GROUP * GPU_MOST_BINS + bin})) return;

    GPU_UNROLL
    for (uint32_t step = 0; step < RUN; step++)
        if (step <= peak.step) below = gpu_add(below, cells[step]);
    gb_split best = gb_split_none();
    if (peak.score > GB_NO_SCORE) {
        const gpu_column *const column = &tree.table.columns[part.place];
        gb_split_consider(&best, &criteria, total, as_whole(below), as_whole(missing),
                          (int32_t)column->feature, mark, column->passed_bins + bin);
    }
    if (group < tree.groups) gpu_candidates(&tree, rank)[group] = best;
}

/* Turns a build's cells into its sibling's. The sibling may take over the parent's place in the
 * pool, which is safe because a thread writes only what it has just read. */
template <uint32_t RUN>
GPU_INLINE void gpu_subtract(const gpu_tree &tree, const gpu_part &part, const gpu_build &build,
                             gpu_real_sum (&cells)[RUN]) {
    const gpu_real_sum *const parent = tree.pool + build.parent_histogram * tree.histogram_cells;
    GPU_UNROLL
    for (uint32_t step = 0; step < RUN; step++)
        cells[step] = less(load_cell(parent, part, step), cells[step]);
}

enum { GPU_BUILT, GPU_SIBLING };

/* Searches a build, its sibling or both, and stores their histograms if `keeps`.
 * `cells` are the build's own, and zero past the feature's last bin. */
template <uint32_t RUN>
GPU_INLINE void gpu_search(const gpu_tree &tree, const gpu_part &part, const gpu_build &build,
                           bool keeps, uint32_t first_side, uint32_t last_side,
                           gpu_real_sum (&cells)[RUN]) {
    for (uint32_t side = first_side; side <= last_side; side++) {
        const uint32_t node = side ? build.sibling : build.node;
        const uint32_t histogram = side ? build.sibling_histogram : build.histogram;
        if (node == GPU_NONE) return;
        if (side) gpu_subtract(tree, part, build, cells);
        if (keeps && histogram != GPU_NONE)
            store_cells(tree.pool + histogram * tree.histogram_cells, part, cells);
        search_node(tree, part, node, cells);
    }
}

#endif
