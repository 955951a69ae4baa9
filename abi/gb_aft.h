/* The accelerated failure time model: ln(time) = margin + scale z, where z has a known distribution
 * and the time is known to lie between two bounds. */
#ifndef GB_AFT_H
#define GB_AFT_H

#include "gb_pointwise.h"

/* A distribution at one z. */
typedef struct gb_density {
    double surprise;     /* Minus the logarithm of the density, */
    double slope, bend;  /* ...and its first two derivatives. */
    double value;        /* The density, */
    double below, above; /* ...and its two integrals, each precise where it is small. */
} gb_density;

GB_INLINE gb_density gb_density_normal(double z) {
    const double surprise = z * z / 2 + GB_LOG_ROOT_TWO_PI, value = gb_exp(-surprise);
    const double tail = value * gb_mills_ratio(fabs(z));
    const gb_density density = {
        surprise, z, 1, value, z < 0 ? tail : 1 - tail, z < 0 ? 1 - tail : tail};
    return density;
}

GB_INLINE gb_density gb_density_logistic(double z) {
    const double odds = gb_exp(-fabs(z)), most = 1 / (1 + odds), tail = odds * most;
    const double below = z < 0 ? tail : most, above = z < 0 ? most : tail;
    const gb_density density = {
        fabs(z) + 2 * gb_log1p(odds), below - above, 2 * tail * most, tail * most, below, above};
    return density;
}

GB_INLINE gb_density gb_density_extreme(double z) {
    const double hazard = gb_rate(z), above = gb_exp(-hazard);
    const double below = hazard < 1e-5 ? hazard * (1 - hazard / 2) : 1 - above;
    const gb_density density = {hazard - z, hazard - 1, hazard, hazard * above, below, above};
    return density;
}

GB_INLINE gb_density gb_density_at(gb_distribution distribution, double z) {
    if (distribution == GB_DISTRIBUTION_NORMAL) return gb_density_normal(z);
    return distribution == GB_DISTRIBUTION_LOGISTIC ? gb_density_logistic(z)
                                                    : gb_density_extreme(z);
}

/* Minus the log-likelihood, and its derivatives in the margin over the scale. */
typedef struct gb_aft_fit {
    double loss, gradient, hessian;
} gb_aft_fit;

/* For a z that is known to within `width`. */
GB_INLINE gb_aft_fit gb_aft_point(gb_density density, double width) {
    const gb_aft_fit fit = {density.surprise - gb_log(GB_MAX(width, DBL_MIN)), -density.slope,
                            density.bend};
    return fit;
}

/* `upper_tail` is whether the interval lies above zero. */
GB_INLINE gb_aft_fit gb_aft_interval(gb_density low, gb_density high, bool upper_tail) {
    const double between = upper_tail ? low.above - high.above : high.below - low.below;
    const double chance = GB_MAX(between, DBL_MIN);
    const double at_low = low.value / chance, at_high = high.value / chance;
    const double gradient = at_high - at_low;
    const gb_aft_fit fit = {-gb_log(chance), gradient,
                            gradient * gradient + (high.slope * at_high - low.slope * at_low)};
    return fit;
}

/* 0 <= lower <= upper, 0 < upper, and upper may be infinite. Both kinds of fit are worked out, so
 * that there is no branch.
 *
 * Chances underflow outside [least, most]. An interval that lies wholly out there slides back to
 * the edge, and an end that is a fifth further out counts as infinite. */
GB_INLINE gb_aft_fit gb_aft(const gb_loss *loss, double margin, double lower, double upper) {
    const gb_distribution distribution = loss->aft_distribution;
    const double scale = loss->aft_scale, narrowest = 1e-6;
    const double end = (gb_log(GB_MAX(upper, DBL_MIN)) - margin) / scale;
    const double start = (gb_log(GB_MAX(lower, DBL_MIN)) - margin) / scale;
    const double to = upper <= DBL_MAX ? end : upper, from = lower > 0 ? start : -DBL_MAX;
    const bool is_point = to - from < narrowest;

    const double least = distribution == GB_DISTRIBUTION_NORMAL ? -30 : -120;
    const double most = distribution == GB_DISTRIBUTION_EXTREME ? 5.4 : -least;
    const double shift = GB_MAX(from - most, 0) + GB_MIN(to - least, 0);
    const double held = GB_MIN(to - shift, 1.2 * most);
    const gb_density low = gb_density_at(distribution, GB_MAX(from - shift, 1.2 * least));
    const gb_density high = gb_density_at(distribution, is_point ? to : held);

    const gb_aft_fit point = gb_aft_point(high, lower == upper ? 1 / (scale * upper) : to - from);
    const gb_aft_fit interval = gb_aft_interval(low, high, from > 0);
    const gb_aft_fit fit = {is_point ? point.loss : interval.loss,
                            is_point ? point.gradient : interval.gradient,
                            is_point ? point.hessian : interval.hessian};
    return fit;
}

/* The extreme distribution's derivatives grow exponentially, so they are capped. */
GB_INLINE gb_derivatives gb_derive_aft(const gb_loss *loss, double margin, double lower,
                                       double upper) {
    const gb_aft_fit fit = gb_aft(loss, margin, lower, upper);
    const double scale = loss->aft_scale, cap = 15;
    return gb_derivatives_of(gb_clamp(fit.gradient, -cap, cap) / scale,
                             gb_clamp(fit.hessian, GB_LEAST_HESSIAN, cap) / (scale * scale));
}

#endif
