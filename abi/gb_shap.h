/* The step that gives exact path-dependent SHAP values, without a branch that depends on the row.
 *
 * Let each feature be known with probability t. A row then goes down a tree by chance, and a
 * feature's Shapley value is the integral, over t from 0 to 1, of the derivative of the expected
 * leaf in that feature's probability. With at most d features on a path the integrand is a
 * polynomial of degree d - 1, so ceil(d / 2) Gauss-Legendre points give the integral exactly.
 *
 * Take a split whose light child has the part `share` of its cover, below edges on the same feature
 * whose shares multiply to `kept`. A row that disagrees with one of those edges can only be here if
 * the feature is unknown. One that agrees with them all knows it with probability t / a, where
 * a = t + (1 - t) kept. So the row takes the light child with probability
 *
 *     chance = share + surprise t / a
 *
 * where `surprise` is zero for a row that disagrees, and otherwise 1 - share if the row's own value
 * leads to the light child and -share if not. Its derivative in t is surprise kept / a^2. A tour of
 * the tree carries the probability of *reaching* each node down, starting from the point's weight,
 * and each subtree's expected *value* up. The split's feature is credited with that derivative
 * times its reach times the difference between its children's values.
 *
 * To work on vectors, define GB_LANES as their type and GB_LANES_FMA as their a * b + c first. */
#ifndef GB_SHAP_H
#define GB_SHAP_H

#include "gb_plan.h"

#ifndef GB_LANES
#define GB_LANES float
#define GB_LANES_FMA fmaf
#endif

typedef GB_LANES gb_lanes;

/* What a split needs at one point. They are t and 1 unless it has GB_SHAP_REPEAT. */
typedef struct gb_shap_factors {
    gb_lanes known; /* t / a */
    gb_lanes slope; /* kept / a^2 */
} gb_shap_factors;

GB_INLINE gb_shap_factors gb_shap_factors_at(gb_lanes point, gb_lanes kept) {
    const gb_lanes inverse = 1.0F / GB_LANES_FMA(1.0F - point, kept, point);
    const gb_shap_factors factors = {point * inverse, kept * inverse * inverse};
    return factors;
}

GB_INLINE gb_lanes gb_shap_chance(gb_lanes share, gb_lanes surprise, gb_lanes known) {
    return GB_LANES_FMA(surprise, known, share);
}

/* One quantity for each child of a split. */
typedef struct gb_shap_pair {
    gb_lanes light, heavy;
} gb_shap_pair;

/* The reach of the children. */
GB_INLINE gb_shap_pair gb_shap_descend(gb_lanes reach, gb_lanes chance) {
    const gb_lanes light = reach * chance;
    const gb_shap_pair children = {light, reach - light};
    return children;
}

/* The value of a split, from those of its children. */
GB_INLINE gb_lanes gb_shap_ascend(gb_shap_pair values, gb_lanes chance) {
    return GB_LANES_FMA(chance, values.light - values.heavy, values.heavy);
}

/* The same for a twig, arranged so that only the last operation depends on the row. */
GB_INLINE gb_lanes gb_shap_ascend_twig(gb_shap_pair leaves, gb_lanes share, gb_lanes surprise,
                                       gb_lanes known) {
    return GB_LANES_FMA(surprise, known * (leaves.light - leaves.heavy),
                        gb_shap_ascend(leaves, share));
}

/* Adds one point's term to `credit`. The feature gains the total times the surprise. */
GB_INLINE gb_lanes gb_shap_credit(gb_lanes credit, gb_shap_pair values, gb_lanes reach,
                                  gb_lanes slope) {
    return GB_LANES_FMA(slope * (values.light - values.heavy), reach, credit);
}

/* Interactions. The reach of a split has a factor for each other feature above it. An edge's
 * *ratio* is the derivative of its feature's factor, over that factor; `kept` includes the edge's
 * own share. The ratio is negative for a row that disagrees with this edge or an earlier one, and
 * for no other.
 */
GB_INLINE gb_lanes gb_shap_ratio_agreeing(gb_lanes point, gb_lanes kept) {
    return (1.0F - kept) / GB_LANES_FMA(1.0F - point, kept, point);
}

GB_INLINE gb_lanes gb_shap_ratio_dissenting(gb_lanes point) {
    return 1.0F / (point - 1.0F);
}

/* What a split adds to the interaction index of its feature and another, given its credit at each
 * point of a pass, surprise included, and the ratios of the nearest edge above on that other. */
GB_INLINE gb_lanes gb_shap_joint_credit(const gb_lanes *credits, const gb_lanes *ratios,
                                        int points) {
    gb_lanes sum = credits[0] * ratios[0];
    for (int point = 1; point < points; point++)
        sum = GB_LANES_FMA(credits[point], ratios[point], sum);
    return sum;
}

#endif
