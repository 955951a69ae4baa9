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

/* Turns one row's margins into its predictions, in place. */
GB_INLINE void gb_link_apply(gb_link link, double *margins, uint32_t outputs) {
    switch (link) {
    case GB_LINK_IDENTITY: break;
    case GB_LINK_LOGISTIC:
        for (uint32_t output = 0; output < outputs; output++)
            margins[output] = gb_sigmoid(margins[output]);
        break;
    case GB_LINK_SOFTMAX: gb_link_softmax(margins, outputs); break;
    case GB_LINK_EXP:
        for (uint32_t output = 0; output < outputs; output++)
            margins[output] = gb_exp(margins[output]);
        break;
    case GB_LINK_STEP:
        for (uint32_t output = 0; output < outputs; output++)
            margins[output] = margins[output] > 0 ? 1 : 0;
        break;
    case GB_LINK_SORTED: gb_link_sort(margins, outputs); break;
    case GB_LINK_GAPS:
        for (uint32_t output = 1; output < outputs; output++)
            margins[output] = margins[output - 1] + gb_link_gap(margins[output]);
        break;
    }
}

#endif
