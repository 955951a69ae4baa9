/* Margins, and the links that turn them into predictions. */
#ifndef GB_LINK_H
#define GB_LINK_H

#include "gb_math.h"

#define GB_LAST_LINK GB_LINK_GAPS

/* What this header implements, as gb_plugin declares it. */
#define GB_ALL_LINKS (((uint64_t)2 << GB_LAST_LINK) - 1)

GB_INLINE double gb_margin(double intercept, float sum) {
    return intercept + (double)sum;
}

/* Softmax in three passes over a row's outputs, each in order: find the largest margin, add up the
 * terms from zero, then divide each term by that total. */
GB_INLINE double gb_softmax_term(double margin, double largest) {
    return gb_exp(margin - largest);
}

GB_INLINE void gb_link_softmax(double *margins, uint32_t outputs) {
    double largest = margins[0], total = 0;
    for (uint32_t output = 1; output < outputs; output++)
        largest = GB_MAX(margins[output], largest);
    for (uint32_t output = 0; output < outputs; output++)
        total += margins[output] = gb_softmax_term(margins[output], largest);
    for (uint32_t output = 0; output < outputs; output++)
        margins[output] /= total;
}

/* By insertion, since the margins are few and nearly in order. */
GB_INLINE void gb_link_sort(double *margins, uint32_t outputs) {
    for (uint32_t output = 1; output < outputs; output++) {
        const double margin = margins[output];
        uint32_t place = output;
        for (; place > 0 && margins[place - 1] > margin; place--)
            margins[place] = margins[place - 1];
        margins[place] = margin;
    }
}

#define GB_LEAST_GAP 1e-6

GB_INLINE double gb_link_gap(double margin) {
    return GB_LEAST_GAP + gb_softplus(margin);
}

/* Whether a prediction depends on the row's other margins. If not, gb_link_apply may be given any
 * run of margins, such as those of many rows. */
GB_INLINE bool gb_link_mixes(gb_link link) {
    return link == GB_LINK_SOFTMAX || link == GB_LINK_SORTED || link == GB_LINK_GAPS;
}

/* The prediction of a model that has only this margin, under any link but softmax. */
GB_INLINE double gb_link_single(gb_link link, double margin) {
    if (link == GB_LINK_LOGISTIC) return gb_sigmoid(margin);
    if (link == GB_LINK_EXP) return gb_exp(margin);
    if (link == GB_LINK_STEP) return margin > 0 ? 1 : 0;
    return margin;
}

/* `link` is a constant, so that the loop vectorises. */
GB_INLINE void gb_link_each(gb_link link, double *margins, uint32_t count) {
    for (uint32_t i = 0; i < count; i++)
        margins[i] = gb_link_single(link, margins[i]);
}

/* Turns one row's margins into its predictions, in place. */
GB_INLINE void gb_link_apply(gb_link link, double *margins, uint32_t outputs) {
    switch (link) {
    case GB_LINK_IDENTITY: break;
    case GB_LINK_LOGISTIC: gb_link_each(GB_LINK_LOGISTIC, margins, outputs); break;
    case GB_LINK_SOFTMAX: gb_link_softmax(margins, outputs); break;
    case GB_LINK_EXP: gb_link_each(GB_LINK_EXP, margins, outputs); break;
    case GB_LINK_STEP: gb_link_each(GB_LINK_STEP, margins, outputs); break;
    case GB_LINK_SORTED: gb_link_sort(margins, outputs); break;
    case GB_LINK_GAPS:
        for (uint32_t output = 1; output < outputs; output++)
            margins[output] = margins[output - 1] + gb_link_gap(margins[output]);
        break;
    }
}

/* The same for margins[row][output]. */
GB_INLINE void gb_link_rows(gb_link link, double *margins, size_t rows, uint32_t outputs) {
    const size_t count = rows * outputs, run = gb_link_mixes(link) ? outputs : 1 << 20;
    for (size_t first = 0; first < count; first += run)
        gb_link_apply(link, margins + first, (uint32_t)GB_MIN(run, count - first));
}

#endif
