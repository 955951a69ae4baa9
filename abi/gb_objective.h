/* A row's derivatives under any objective. After the passes of gb_passes.h, a backend calls
 * gb_row_begin and then gb_row_gradient for each output in order, or gets the same bits some faster
 * way from the formulas that these call. */
#ifndef GB_OBJECTIVE_H
#define GB_OBJECTIVE_H

#include "gb_aft.h"
#include "gb_passes.h"

/* What this header implements, as gb_plugin declares it. */
#define GB_ALL_OBJECTIVES (((uint64_t)2 << GB_OBJECTIVE_RANK_MAP) - 1)

/* Whether it needs gb_gradient_job.scales, and so GB_METRIC_ROOT_ERROR. */
GB_INLINE bool gb_objective_is_scaled(gb_objective objective) {
    return objective == GB_OBJECTIVE_ABSOLUTE_ERROR || objective == GB_OBJECTIVE_QUANTILE;
}

/* Several expectiles are predicted through GB_LINK_GAPS, so a margin moves its own prediction and
 * all that follow. */
typedef struct gb_expectiles {
    double prediction;   /* Of the output before. */
    gb_derivatives rest; /* In the predictions of this output and the later ones, added up. */
} gb_expectiles;

/* In these three, `first` is whether the output is. */
GB_INLINE gb_derivatives gb_expectiles_advance(gb_expectiles *state, bool first, double level,
                                               double margin, double label) {
    state->prediction = first ? margin : state->prediction + gb_link_gap(margin);
    return gb_derive_expectile(state->prediction - label, level);
}

/* A first sweep over the outputs, from zeros, adds them all up. */
GB_INLINE void gb_expectiles_add(gb_expectiles *state, bool first, double level, double margin,
                                 double label) {
    const gb_derivatives own = gb_expectiles_advance(state, first, level, margin, label);
    state->rest.gradient += own.gradient;
    state->rest.hessian += own.hessian;
}

/* The hessian leaves out the link's own curvature, which could make it negative. */
GB_INLINE gb_derivatives gb_expectiles_next(gb_expectiles *state, bool first, double level,
                                            double margin, double label) {
    const gb_derivatives rest = state->rest;
    const gb_derivatives own = gb_expectiles_advance(state, first, level, margin, label);
    state->rest = gb_derivatives_of(rest.gradient - own.gradient, rest.hessian - own.hessian);
    const double slope = first ? 1 : gb_sigmoid(margin);
    return gb_derivatives_of(slope * rest.gradient, slope * slope * rest.hessian);
}

/* Whether gb_derive_pointwise gives its derivatives. */
GB_INLINE bool gb_objective_is_pointwise(gb_objective objective, uint32_t outputs) {
    if (objective == GB_OBJECTIVE_EXPECTILE) return outputs == 1;
    return objective != GB_OBJECTIVE_SOFTMAX && objective < GB_OBJECTIVE_AFT;
}

/* What a row's outputs have in common. */
typedef struct gb_row {
    double weight;
    gb_softmax softmax;
    gb_expectiles expectiles;
} gb_row;

GB_INLINE gb_row gb_row_begin(const gb_view *view, gb_objective objective, size_t row) {
    gb_row state = {gb_view_weight(view, row), {0, 0}, {0, {0, 0}}};
    if (objective == GB_OBJECTIVE_SOFTMAX) state.softmax = gb_view_softmax(view, row);
    for (uint32_t output = 0; objective == GB_OBJECTIVE_EXPECTILE && output < view->outputs;
         output++)
        gb_expectiles_add(&state.expectiles, output == 0, view->levels[output],
                          gb_view_margin(view, row, output), view->labels[row]);
    return state;
}

GB_INLINE gb_derivatives gb_row_derive(const gb_view *view, gb_objective objective, gb_row *state,
                                       size_t row, uint32_t output, double margin, double label) {
    if (gb_objective_is_pointwise(objective, view->outputs))
        return gb_derive_pointwise(objective, &view->loss, view->levels ? view->levels[output] : 0,
                                   view->scales ? view->scales[output] : 0, margin, label);
    switch (objective) {
    case GB_OBJECTIVE_SOFTMAX:
        return gb_derive_softmax(gb_softmax_chance(state->softmax, margin), output, label);
    case GB_OBJECTIVE_EXPECTILE:
        return gb_expectiles_next(&state->expectiles, output == 0, view->levels[output], margin,
                                  label);
    case GB_OBJECTIVE_AFT:
        return gb_derive_aft(&view->loss, margin, label, view->upper_bounds[row]);
    case GB_OBJECTIVE_COX: return gb_derive_cox(view, row, margin);
    default: return gb_derive_ranking(view, row);
    }
}

/* `margin` and `label` are the view's, which a kernel may have loaded ahead of time. */
GB_INLINE gb_gradient gb_row_gradient(const gb_view *view, gb_objective objective, gb_row *state,
                                      size_t row, uint32_t output, double margin, double label) {
    return gb_gradient_weigh(gb_row_derive(view, objective, state, row, output, margin, label),
                             state->weight);
}

/* Writes all of one row's derivatives to gradients[output][row]. */
GB_INLINE void gb_row_differentiate(const gb_view *view, gb_objective objective, size_t row,
                                    gb_gradient *gradients) {
    gb_row state = gb_row_begin(view, objective, row);
    for (uint32_t output = 0; output < view->outputs; output++)
        gradients[(size_t)output * view->rows + row] =
            gb_row_gradient(view, objective, &state, row, output, gb_view_margin(view, row, output),
                            gb_view_labels(view, output)[row]);
}

#endif
