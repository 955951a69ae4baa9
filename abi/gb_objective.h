/* The derivatives of each objective's loss. */
#ifndef GB_OBJECTIVE_H
#define GB_OBJECTIVE_H

#include "gb_link.h"

/* What this header implements, as gb_plugin declares it. */
#define GB_ALL_OBJECTIVES (((uint64_t)2 << GB_OBJECTIVE_SOFTMAX) - 1)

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
