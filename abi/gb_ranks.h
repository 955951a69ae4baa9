/* Each group's rows in order of falling margin, and the metrics of that order.
 *
 * A *place* is an index into gb_examples.order or into a column of the scratch buffer; a group has
 * the same places in all of them. The sort is a merge sort in which every row finds its own next
 * place, so that a pass is as parallel for one huge group as for many small ones. */
#ifndef GB_RANKS_H
#define GB_RANKS_H

#include "gb_view.h"

enum { GB_RANK_RUN = 32 }; /* Runs this short are sorted by counting. */

/* Columns of the scratch buffer. The sort goes back and forth between two sides, and ends on side
 * zero. */
enum {
    GB_RANK_SCORES,                    /* Two columns, one for each side. */
    GB_RANK_ROWS = GB_RANK_SCORES + 2, /* Both sides, as uint32_t. */
    GB_RANK_GAINS,
    GB_RANK_DISCOUNTS, /* By rank within a group, rather than by place. */
    GB_RANK_COLUMNS,
};

GB_INLINE double *gb_rank_scores(const gb_view *view, uint32_t side) {
    return gb_view_column(view, GB_RANK_SCORES + side);
}

GB_INLINE uint32_t *gb_rank_rows(const gb_view *view, uint32_t side) {
    return (uint32_t *)gb_view_column(view, GB_RANK_ROWS) + (size_t)side * view->rows;
}

typedef struct gb_places {
    uint32_t first, end;
} gb_places;

GB_INLINE gb_places gb_places_of(const gb_view *view, uint32_t group) {
    const gb_places places = {view->starts[group] - view->starts[0],
                              view->starts[group + 1] - view->starts[0]};
    return places;
}

GB_INLINE uint32_t gb_group_of(const gb_view *view, size_t row) {
    return view->group_of[row] - view->first_group;
}

GB_INLINE uint32_t gb_group_at(const gb_view *view, uint32_t place) {
    return gb_group_of(view, view->order[place]);
}

/* A view of the groups from `first` up to `end`, whose passes work in `scratch` and so may stay in
 * a cache. Its places and groups count from zero, while rows keep their numbers. */
GB_INLINE gb_view gb_ranking_part(const gb_view *view, uint32_t first, uint32_t end,
                                  double *scratch) {
    gb_view part = *view;
    part.rows = view->starts[end] - view->starts[first];
    part.groups = end - first;
    part.largest_group = GB_MIN(view->largest_group, part.rows);
    part.order += view->starts[first];
    part.starts += first;
    part.first_group = first;
    part.scratch = scratch;
    return part;
}

/* The first `count` places from `first` that are still in `group`. */
GB_INLINE gb_places gb_places_within(gb_places group, uint32_t first, uint32_t count) {
    const uint32_t from = GB_MIN(first, group.end);
    const gb_places places = {from, from + GB_MIN(count, group.end - from)};
    return places;
}

/* ---- The passes, each for one place --------------------------------------------------------- */

/* NDCG's, or the reciprocal rank. */
GB_INLINE void gb_rank_discount(const gb_view *view, bool reciprocal, uint32_t rank) {
    gb_view_column(view, GB_RANK_DISCOUNTS)[rank] =
        reciprocal ? 1.0 / (rank + 1) : GB_LOG_TWO / gb_log(2.0 + rank);
}

GB_INLINE void gb_rank_gather(const gb_view *view, uint32_t side, uint32_t place) {
    const uint32_t row = gb_rank_rows(view, side)[place] = view->order[place];
    gb_rank_scores(view, side)[place] = gb_view_margin(view, row, 0);
}

/* Equal margins keep the order of the table. */
GB_INLINE bool gb_rank_precedes(const gb_view *view, uint32_t side, uint32_t a, uint32_t b) {
    const double *const scores = gb_rank_scores(view, side);
    const uint32_t *const rows = gb_rank_rows(view, side);
    return (scores[a] > scores[b]) | ((scores[a] == scores[b]) & (rows[a] < rows[b]));
}

GB_INLINE void gb_rank_move(const gb_view *view, uint32_t side, uint32_t from, uint32_t to) {
    gb_rank_scores(view, side ^ 1)[to] = gb_rank_scores(view, side)[from];
    gb_rank_rows(view, side ^ 1)[to] = gb_rank_rows(view, side)[from];
}

GB_INLINE void gb_rank_sort_run(const gb_view *view, uint32_t side, uint32_t place) {
    const gb_places group = gb_places_of(view, gb_group_at(view, place));
    const gb_places run =
        gb_places_within(group, place - (place - group.first) % GB_RANK_RUN, GB_RANK_RUN);
    uint32_t ahead = 0;
    for (uint32_t other = run.first; other < run.end; other++)
        ahead += gb_rank_precedes(view, side, other, place);
    gb_rank_move(view, side, place, run.first + ahead);
}

/* Merges neighbouring runs of `width`, a power of two. */
GB_INLINE void gb_rank_merge(const gb_view *view, uint32_t side, uint32_t width, uint32_t place) {
    const gb_places group = gb_places_of(view, gb_group_at(view, place));
    const uint32_t rank = place - group.first, own = rank & ~(width - 1);
    const gb_places other = gb_places_within(group, group.first + (own ^ width), width);
    uint32_t low = other.first;
    for (uint32_t high = other.end; low < high;) {
        const uint32_t middle = low + (high - low) / 2;
        const bool ahead = gb_rank_precedes(view, side, middle, place);
        low = ahead ? middle + 1 : low;
        high = ahead ? high : middle;
    }
    gb_rank_move(view, side, place, group.first + (rank & ~width) + (low - other.first));
}

/* Exponential gain has whole labels up to 31. */
GB_INLINE double gb_rank_gain(const gb_loss *loss, double label) {
    return loss->exponential_gain ? (double)(((uint32_t)1 << (uint32_t)label) - 1) : label;
}

/* Notes the gain of the row that came to `place`. */
GB_INLINE void gb_rank_value(const gb_view *view, uint32_t place) {
    const double label = view->labels[gb_rank_rows(view, 0)[place]];
    gb_view_column(view, GB_RANK_GAINS)[place] = gb_rank_gain(&view->loss, label);
}

/* ---- After the passes, for one group -------------------------------------------------------- */

/* The discounted gain of the best order there is; zero if no row is relevant. */
GB_INLINE double gb_rank_ideal(const gb_view *view, gb_places group) {
    const gb_places top = gb_places_within(group, group.first, view->loss.top);
    double total = 0;
    for (uint32_t place = top.first; place < top.end; place++)
        total += gb_rank_gain(&view->loss, view->labels[view->order[place]]) *
                 gb_view_column(view, GB_RANK_DISCOUNTS)[place - top.first];
    return total > 1e-300 ? total : 0;
}

GB_INLINE uint32_t gb_rank_hits(const gb_view *view, gb_places places) {
    uint32_t hits = 0;
    for (uint32_t place = places.first; place < places.end; place++)
        hits += gb_view_column(view, GB_RANK_GAINS)[place] > 0;
    return hits;
}

/* GB_METRIC_NDCG, GB_METRIC_MAP or GB_METRIC_PRECISION. */
GB_INLINE double gb_rank_quality(const gb_view *view, gb_metric metric, gb_places group) {
    const gb_places top = gb_places_within(group, group.first, view->loss.top);
    if (metric == GB_METRIC_PRECISION)
        return (double)gb_rank_hits(view, top) / (top.end - top.first);

    const double *const gains = gb_view_column(view, GB_RANK_GAINS);
    double total = 0, hits = 0;
    for (uint32_t place = top.first; place < top.end; place++) {
        if (gains[place] == 0) continue;
        total += metric == GB_METRIC_NDCG
                     ? gains[place] * gb_view_column(view, GB_RANK_DISCOUNTS)[place - top.first]
                     : ++hits / (place - top.first + 1);
    }
    const double best = metric == GB_METRIC_NDCG
                            ? gb_rank_ideal(view, group)
                            : GB_MIN(gb_rank_hits(view, group), view->loss.top);
    if (best > 0) return total / best;
    return view->loss.irrelevance_fails ? 0 : 1;
}

#endif
