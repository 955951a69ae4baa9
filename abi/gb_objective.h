/* Links, which turn margins into predictions, and the derivatives of each objective's loss. */
#ifndef GB_OBJECTIVE_H
#define GB_OBJECTIVE_H

#include "gb_math.h"

/* What this header implements, as gb_plugin declares it. */
#define GB_ALL_OBJECTIVES (((uint64_t)2 << GB_OBJECTIVE_SOFTMAX) - 1)
#define GB_ALL_LINKS (((uint64_t)2 << GB_LINK_SOFTMAX) - 1)

GB_INLINE double gb_margin(double intercept, float sum) {
    return intercept + (double)sum;
}

/* Softmax in three passes over a row's outputs, each in order: find the largest margin, add up the
 * terms from zero, then divide each term by that total. */
GB_INLINE double gb_softmax_term(double margin, double largest) {
    return gb_exp(margin - largest);
}

/* Turns one row's margins into its predictions, in place. */
GB_INLINE void gb_link_apply(gb_link link, double *margins, uint32_t outputs) {
    if (link == GB_LINK_LOGISTIC) {
        for (uint32_t output = 0; output < outputs; output++)
            margins[output] = gb_sigmoid(margins[output]);
    } else if (link == GB_LINK_SOFTMAX) {
        double largest = margins[0], total = 0;
        for (uint32_t output = 1; output < outputs; output++)
            largest = GB_MAX(margins[output], largest);
        for (uint32_t output = 0; output < outputs; output++)
            total += margins[output] = gb_softmax_term(margins[output], largest);
        for (uint32_t output = 0; output < outputs; output++)
            margins[output] /= total;
    }
}

/* Weighs a row's derivatives and narrows them, saturating so that they stay finite. */
GB_INLINE gb_gradient gb_gradient_weigh(double gradient, double hessian, double weight) {
    const gb_gradient result = {(float)gb_clamp(gradient * weight, -FLT_MAX, FLT_MAX),
                                (float)gb_clamp(hessian * weight, 0, FLT_MAX)};
    return result;
}

/* A confident prediction's hessian is held above this, so that its row still counts. */
#define GB_LEAST_HESSIAN 1e-16

/* The derivatives for an objective whose outputs do not depend on each other. */
GB_INLINE gb_gradient gb_gradient_pointwise(gb_objective objective, double margin, double label,
                                            double weight) {
    if (objective == GB_OBJECTIVE_LOGISTIC) {
        const double chance = gb_sigmoid(margin), spread = chance * (1 - chance);
        return gb_gradient_weigh(chance - label, GB_MAX(spread, GB_LEAST_HESSIAN), weight);
    }
    return gb_gradient_weigh(margin - label, 1, weight);
}

/* `chance` is this output's prediction. Doubling the diagonal of the hessian makes it bound the
 * whole matrix, so that all outputs can take their step at once. */
GB_INLINE gb_gradient gb_gradient_softmax(double chance, uint32_t output, double label,
                                          double weight) {
    const double spread = 2 * chance * (1 - chance), truth = label == (double)output ? 1 : 0;
    return gb_gradient_weigh(chance - truth, GB_MAX(spread, GB_LEAST_HESSIAN), weight);
}

#endif
