/* The work that comes before any row's result where rows depend on each other, as they do in
 * ranking and in Cox's model. It is a list of passes over the scratch buffer. A backend runs the
 * passes in order, and the items of one pass in any order or all at once. */
#ifndef GB_PASSES_H
#define GB_PASSES_H

#include "gb_cox.h"
#include "gb_pairs.h"

typedef enum gb_pass_kind {
    GB_PASS_EXPOSE,
    GB_PASS_NOTE_EVENTS,
    GB_PASS_SUM_EACH_BLOCK,
    GB_PASS_SUM_BLOCKS,
    GB_PASS_DISCOUNT,
    GB_PASS_GATHER,
    GB_PASS_SORT_RUNS,
    GB_PASS_MERGE,
    GB_PASS_VALUE,
    GB_PASS_PREPARE_ROWS,
    GB_PASS_PREPARE_GROUPS,
    GB_PASS_PULL,
    GB_PASS_NORMALISE,
} gb_pass_kind;

typedef struct gb_pass {
    gb_pass_kind kind;
    uint32_t items; /* At least one, if there are rows. */
    uint32_t
        which; /* The first series, the side to read, the kind of discount, or the objective. */
    uint32_t width; /* How many series, or the length of the runs to merge. */
} gb_pass;

enum { GB_MOST_PASSES = 33 };

typedef struct gb_passes {
    uint32_t count;
    gb_pass list[GB_MOST_PASSES];
} gb_passes;

static inline size_t gb_scratch_bytes(uint32_t rows) {
    const size_t columns = GB_MAX((size_t)GB_COX_COLUMNS, (size_t)GB_PAIR_COLUMNS);
    return (GB_DIVIDE_UP(rows, 2) + rows * columns) * sizeof(double);
}

GB_INLINE bool gb_objective_ranks(gb_objective objective) {
    return objective >= GB_OBJECTIVE_RANK_PAIRWISE && objective <= GB_OBJECTIVE_RANK_MAP;
}

GB_INLINE bool gb_metric_ranks(gb_metric metric) {
    return metric >= GB_METRIC_NDCG && metric <= GB_METRIC_PRECISION;
}

static inline void gb_passes_add(gb_passes *passes, gb_pass_kind kind, uint32_t items,
                                 uint32_t which, uint32_t width) {
    const gb_pass pass = {kind, items, which, width};
    passes->list[passes->count++] = pass;
}

/* A pass that writes `count` series from `first` on, and those that make running sums of them. */
static inline void gb_passes_add_series(gb_passes *passes, const gb_view *view, gb_pass_kind kind,
                                        uint32_t first, uint32_t count) {
    gb_passes_add(passes, kind, view->rows, 0, 0);
    gb_passes_add(passes, GB_PASS_SUM_EACH_BLOCK, gb_cox_blocks(view) * count, first, count);
    gb_passes_add(passes, GB_PASS_SUM_BLOCKS, count, first, count);
}

static inline void gb_passes_add_sort(gb_passes *passes, const gb_view *view, bool reciprocal) {
    uint32_t moves = 1;
    while ((uint32_t)GB_RANK_RUN << (moves - 1) < view->largest_group)
        moves++;
    gb_passes_add(passes, GB_PASS_DISCOUNT, view->largest_group, reciprocal, 0);
    gb_passes_add(passes, GB_PASS_GATHER, view->rows, moves % 2, 0);
    gb_passes_add(passes, GB_PASS_SORT_RUNS, view->rows, moves % 2, 0);
    for (uint32_t done = 1; done < moves; done++)
        gb_passes_add(passes, GB_PASS_MERGE, view->rows, (moves - done) % 2,
                      (uint32_t)GB_RANK_RUN << (done - 1));
}

static inline gb_passes gb_passes_for_gradients(const gb_view *view, gb_objective objective) {
    gb_passes passes;
    memset(&passes, 0, sizeof passes);
    if (objective == GB_OBJECTIVE_COX) {
        gb_passes_add_series(&passes, view, GB_PASS_EXPOSE, GB_COX_RISKS, 1);
        gb_passes_add_series(&passes, view, GB_PASS_NOTE_EVENTS, GB_COX_HAZARDS, 2);
    } else if (gb_objective_ranks(objective)) {
        gb_passes_add_sort(&passes, view, objective == GB_OBJECTIVE_RANK_MAP);
        gb_passes_add(&passes, GB_PASS_PREPARE_ROWS, view->rows, 0, 0);
        gb_passes_add(&passes, GB_PASS_PREPARE_GROUPS, view->groups, objective, 0);
        gb_passes_add(&passes, GB_PASS_PULL, view->rows, objective, 0);
        gb_passes_add(&passes, GB_PASS_NORMALISE, view->groups, 0, 0);
    }
    return passes;
}

static inline gb_passes gb_passes_for_metric(const gb_view *view, gb_metric metric) {
    gb_passes passes;
    memset(&passes, 0, sizeof passes);
    if (metric == GB_METRIC_COX) {
        gb_passes_add_series(&passes, view, GB_PASS_EXPOSE, GB_COX_RISKS, 1);
    } else if (gb_metric_ranks(metric)) {
        gb_passes_add_sort(&passes, view, false);
        gb_passes_add(&passes, GB_PASS_VALUE, view->rows, 0, 0);
    }
    return passes;
}

/* Each objective gets a loop of its own, with no choice left inside it. */
GB_INLINE void gb_pass_pull(const gb_view *view, uint32_t objective, uint32_t place) {
    switch (objective) {
    case GB_OBJECTIVE_RANK_NDCG: gb_pair_pull(view, GB_OBJECTIVE_RANK_NDCG, place); break;
    case GB_OBJECTIVE_RANK_MAP: gb_pair_pull(view, GB_OBJECTIVE_RANK_MAP, place); break;
    default: gb_pair_pull(view, GB_OBJECTIVE_RANK_PAIRWISE, place); break;
    }
}

GB_INLINE void gb_pass_run(const gb_view *view, gb_pass pass, uint32_t item) {
    switch (pass.kind) {
    case GB_PASS_EXPOSE: gb_cox_expose(view, item); break;
    case GB_PASS_NOTE_EVENTS: gb_cox_note_event(view, item); break;
    case GB_PASS_SUM_EACH_BLOCK:
        gb_cox_sum_block(view, pass.which + item % pass.width, item / pass.width);
        break;
    case GB_PASS_SUM_BLOCKS: gb_cox_sum_blocks(view, pass.which + item); break;
    case GB_PASS_DISCOUNT: gb_rank_discount(view, pass.which, item); break;
    case GB_PASS_GATHER: gb_rank_gather(view, pass.which, item); break;
    case GB_PASS_SORT_RUNS: gb_rank_sort_run(view, pass.which, item); break;
    case GB_PASS_MERGE: gb_rank_merge(view, pass.which, pass.width, item); break;
    case GB_PASS_VALUE: gb_rank_value(view, item); break;
    case GB_PASS_PREPARE_ROWS: gb_pair_prepare_row(view, item); break;
    case GB_PASS_PREPARE_GROUPS: gb_pair_prepare_group(view, (gb_objective)pass.which, item); break;
    case GB_PASS_PULL: gb_pass_pull(view, pass.which, item); break;
    case GB_PASS_NORMALISE: gb_pair_normalise(view, item); break;
    }
}

#endif
