/* Cox's partial likelihood, with Breslow's rule for ties, in time linear in the rows.
 *
 * A row's exposure is its weight times e^margin. The risk at a time is the exposure of all rows
 * that last until then, and a row's hazard is the sum of weight / risk over the events up to its
 * time. Both are running sums over the rows in order of time. Those are taken within blocks and
 * then over the blocks' totals, which fixes the order of additions whatever the threads. */
#ifndef GB_COX_H
#define GB_COX_H

#include "gb_pointwise.h"
#include "gb_view.h"

enum { GB_COX_BLOCK = 256 };

/* Columns of the scratch buffer. Risks run from the last time back. */
enum { GB_COX_RISKS, GB_COX_HAZARDS, GB_COX_SQUARES, GB_COX_SERIES };
enum { GB_COX_COLUMNS = 2 * GB_COX_SERIES };

/* For each block of a series, the sum of the blocks before it. */
GB_INLINE double *gb_cox_bases(const gb_view *view, uint32_t series) {
    return gb_view_column(view, GB_COX_SERIES + series);
}

GB_INLINE uint32_t gb_cox_blocks(const gb_view *view) {
    return GB_DIVIDE_UP(view->rows, GB_COX_BLOCK);
}

/* The sum of a series up to and including `place`. */
GB_INLINE double gb_cox_through(const gb_view *view, uint32_t series, uint32_t place) {
    return gb_cox_bases(view, series)[place / GB_COX_BLOCK] + gb_view_column(view, series)[place];
}

GB_INLINE double gb_cox_risk(const gb_view *view, size_t row) {
    const uint32_t later = view->rows - 1 - view->starts[view->group_of[row]];
    return GB_MAX(gb_cox_through(view, GB_COX_RISKS, later), 1e-200);
}

/* ---- The passes, each for one item ---------------------------------------------------------- */

GB_INLINE void gb_cox_expose(const gb_view *view, uint32_t place) {
    const uint32_t row = view->order[place];
    gb_view_column(view, GB_COX_RISKS)[view->rows - 1 - place] =
        gb_view_weight(view, row) * gb_rate(gb_view_margin(view, row, 0));
}

GB_INLINE void gb_cox_note_event(const gb_view *view, uint32_t place) {
    const uint32_t row = view->order[place];
    const double risk = gb_cox_risk(view, row);
    const double hazard = view->labels[row] > 0 ? gb_view_weight(view, row) / risk : 0;
    gb_view_column(view, GB_COX_HAZARDS)[place] = hazard;
    gb_view_column(view, GB_COX_SQUARES)[place] = hazard / risk;
}

GB_INLINE void gb_cox_sum_block(const gb_view *view, uint32_t series, uint32_t block) {
    double *const values = gb_view_column(view, series);
    double total = 0;
    const uint32_t first = block * GB_COX_BLOCK, end = GB_MIN(first + GB_COX_BLOCK, view->rows);
    for (uint32_t place = first; place < end; place++)
        values[place] = total += values[place];
    gb_cox_bases(view, series)[block] = total;
}

GB_INLINE void gb_cox_sum_blocks(const gb_view *view, uint32_t series) {
    double *const bases = gb_cox_bases(view, series);
    double total = 0;
    for (uint32_t block = 0; block < gb_cox_blocks(view); block++) {
        const double own = bases[block];
        bases[block] = total;
        total += own;
    }
}

/* ---- After the passes ----------------------------------------------------------------------- */

GB_INLINE gb_derivatives gb_derive_cox(const gb_view *view, size_t row, double margin) {
    const uint32_t last = view->starts[view->group_of[row] + 1] - 1;
    const double rate = gb_rate(margin), exposure = gb_view_weight(view, row) * rate;
    const double expected = rate * gb_cox_through(view, GB_COX_HAZARDS, last);
    const double own_share = exposure * (rate * gb_cox_through(view, GB_COX_SQUARES, last));
    return gb_derivatives_of(expected - (view->labels[row] > 0 ? 1 : 0),
                             gb_clamp(expected - own_share, 0, expected));
}

/* Needs only the risks. */
GB_INLINE double gb_cox_loss(const gb_view *view, size_t row) {
    if (view->labels[row] <= 0) return 0;
    return gb_log(gb_cox_risk(view, row)) - gb_view_margin(view, row, 0);
}

#endif
