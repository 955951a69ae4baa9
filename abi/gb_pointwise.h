/* The derivatives of the losses that depend on one margin and one label. They have no branches, so
 * a loop over one of them vectorises. */
#ifndef GB_POINTWISE_H
#define GB_POINTWISE_H

#include "gb_math.h"

/* For a weight of one. Both are finite. */
typedef struct gb_derivatives {
    double gradient, hessian;
} gb_derivatives;

GB_INLINE gb_derivatives gb_derivatives_of(double gradient, double hessian) {
    const gb_derivatives derivatives = {gradient, hessian};
    return derivatives;
}

/* Weighs a row's derivatives and narrows them, saturating so that they stay finite. */
GB_INLINE gb_gradient gb_gradient_weigh(gb_derivatives derivatives, double weight) {
    const gb_gradient result = {(float)gb_clamp(derivatives.gradient * weight, -FLT_MAX, FLT_MAX),
                                (float)gb_clamp(derivatives.hessian * weight, 0, FLT_MAX)};
    return result;
}

/* A confident prediction's hessian is held above this, so that its row still counts. */
#define GB_LEAST_HESSIAN 1e-16

/* e^x, held where products with labels and weights stay finite. */
GB_INLINE double gb_rate(double x) {
    return gb_exp(gb_clamp(x, -150, 150));
}

/* ---- Classes -------------------------------------------------------------------------------- */

GB_INLINE double gb_class_weight(const gb_loss *loss, double label) {
    return label == 1 ? loss->scale_pos_weight : 1;
}

GB_INLINE gb_derivatives gb_derive_logistic(double margin, double label, double weight) {
    const double chance = gb_sigmoid(margin), spread = chance * (1 - chance);
    return gb_derivatives_of((chance - label) * weight, GB_MAX(spread, GB_LEAST_HESSIAN) * weight);
}

GB_INLINE gb_derivatives gb_derive_hinge(double margin, double label, double weight) {
    const double sign = 2 * label - 1;
    const bool inside = margin * sign < 1;
    return gb_derivatives_of((inside ? -sign : 0) * weight,
                             (inside ? 1 : GB_LEAST_HESSIAN) * weight);
}

/* `chance` is this output's prediction. Doubling the diagonal of the hessian makes it bound the
 * whole matrix, so that all outputs can take their step at once. */
GB_INLINE gb_derivatives gb_derive_softmax(double chance, uint32_t output, double label) {
    const double spread = 2 * chance * (1 - chance), truth = label == (double)output ? 1 : 0;
    return gb_derivatives_of(chance - truth, GB_MAX(spread, GB_LEAST_HESSIAN));
}

/* ---- Residuals, which are margins less labels ----------------------------------------------- */

/* ln(1 + x), held off its pole. */
GB_INLINE double gb_log_above_pole(double x) {
    return gb_log1p(GB_MAX(x, -1 + 1e-6));
}

/* Far above the label the loss is concave, so the hessian has a floor. */
GB_INLINE gb_derivatives gb_derive_squared_log(double margin, double label) {
    const double base = 1 + GB_MAX(margin, -1 + 1e-6);
    const double residual = gb_log_above_pole(margin) - gb_log_above_pole(label);
    const double hessian = (1 - residual) / (base * base);
    return gb_derivatives_of(residual / base, GB_MAX(hessian, 1e-6));
}

/* The slope of the pseudo-Huber loss over the residual. */
GB_INLINE double gb_huber_damping(double residual, double width) {
    return width / gb_sqrt(width * width + residual * residual);
}

GB_INLINE gb_derivatives gb_derive_pseudo_huber(double residual, double slope) {
    const double damping = gb_huber_damping(residual, slope);
    return gb_derivatives_of(residual * damping, damping * damping * damping);
}

/* Absolute and quantile loss have no curvature to take a step by. So the corner is rounded, over a
 * width that follows the typical residual, `scale`, down as training goes on, and the hessian is
 * that of the narrowest parabola that lies above the rounded loss: a full step never overshoots.
 * The constants are XGBoost's, so that a learning rate means the same here. */
GB_INLINE gb_derivatives gb_derive_absolute(double residual, double scale) {
    const double damping = gb_huber_damping(residual, scale);
    return gb_derivatives_of(residual * damping, damping);
}

GB_INLINE gb_derivatives gb_derive_quantile(double residual, double level, double scale) {
    const double width = 0.04, distance = fabs(residual) / (width * scale);
    const double decay = gb_exp(-2 * distance), tanh = (1 - decay) / (1 + decay);
    const double chord = distance < 1e-6 ? 1 : tanh / distance;
    return gb_derivatives_of(scale / 2 * ((residual < 0 ? -tanh : tanh) + 1 - 2 * level),
                             GB_MAX(chord, 3e-4) / (2 * width));
}

/* The `scale` above, from the mean of GB_METRIC_ROOT_ERROR, which outliers hardly move. */
GB_INLINE double gb_residual_scale(double mean_root) {
    return GB_MAX(mean_root * mean_root, 1e-150);
}

GB_INLINE gb_derivatives gb_derive_expectile(double residual, double level) {
    const double share = residual < 0 ? level : 1 - level;
    return gb_derivatives_of(share * residual, share);
}

/* ---- Means, whose margins are logarithms ---------------------------------------------------- */

/* The hessian is the largest within a step's reach. */
GB_INLINE gb_derivatives gb_derive_poisson(double margin, double label, double max_delta_step) {
    return gb_derivatives_of(gb_rate(margin) - label, gb_rate(margin + max_delta_step));
}

GB_INLINE gb_derivatives gb_derive_gamma(double margin, double label) {
    const double ratio = label * gb_rate(-margin);
    return gb_derivatives_of(1 - ratio, ratio);
}

GB_INLINE gb_derivatives gb_derive_tweedie(double margin, double label, double power) {
    const double falling = label * gb_rate((1 - power) * margin);
    const double rising = gb_rate((2 - power) * margin);
    return gb_derivatives_of(rising - falling, (2 - power) * rising + (power - 1) * falling);
}

/* ---- Any of them ---------------------------------------------------------------------------- */

/* `level` and `scale` are the output's, where the objective has them. */
GB_INLINE gb_derivatives gb_derive_pointwise(gb_objective objective, const gb_loss *loss,
                                             double level, double scale, double margin,
                                             double label) {
    const double residual = margin - label;
    switch (objective) {
    case GB_OBJECTIVE_LOGISTIC:
        return gb_derive_logistic(margin, label, gb_class_weight(loss, label));
    case GB_OBJECTIVE_HINGE: return gb_derive_hinge(margin, label, gb_class_weight(loss, label));
    case GB_OBJECTIVE_SQUARED_LOG_ERROR: return gb_derive_squared_log(margin, label);
    case GB_OBJECTIVE_PSEUDO_HUBER: return gb_derive_pseudo_huber(residual, loss->huber_slope);
    case GB_OBJECTIVE_ABSOLUTE_ERROR: return gb_derive_absolute(residual, scale);
    case GB_OBJECTIVE_QUANTILE: return gb_derive_quantile(residual, level, scale);
    case GB_OBJECTIVE_EXPECTILE: return gb_derive_expectile(residual, level);
    case GB_OBJECTIVE_POISSON: return gb_derive_poisson(margin, label, loss->max_delta_step);
    case GB_OBJECTIVE_GAMMA: return gb_derive_gamma(margin, label);
    case GB_OBJECTIVE_TWEEDIE:
        return gb_derive_tweedie(margin, label, loss->tweedie_variance_power);
    default: return gb_derivatives_of(residual, 1);
    }
}

#endif
