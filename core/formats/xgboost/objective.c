#include "formats/xgboost/objective.h"

#include "gb_link.h"

static const gb_xgboost_objective objectives[] = {
    {"reg:squarederror", GB_LINK_IDENTITY, false, "reg_loss_param"},
    {"reg:squaredlogerror", GB_LINK_IDENTITY, false, "reg_loss_param"},
    {"reg:absoluteerror", GB_LINK_IDENTITY, false, NULL},
    {"reg:pseudohubererror", GB_LINK_IDENTITY, false, "pseudo_huber_param", {"huber_slope"}},
    {"reg:quantileerror", GB_LINK_SORTED, false, "quantile_loss_param", {"quantile_alpha"}},
    {"reg:expectileerror", GB_LINK_GAPS, false, "expectile_loss_param", {"expectile_alpha"}},
    {"reg:logistic", GB_LINK_LOGISTIC, false, "reg_loss_param"},
    {"binary:logistic", GB_LINK_LOGISTIC, true, "reg_loss_param"},
    {"binary:logitraw", GB_LINK_IDENTITY, true, "reg_loss_param"},
    {"binary:hinge", GB_LINK_STEP, true, NULL},
    {"multi:softprob", GB_LINK_SOFTMAX, true, "softmax_multiclass_param"},
    {"multi:softmax", GB_LINK_SOFTMAX, true, "softmax_multiclass_param"},
    {"count:poisson", GB_LINK_EXP, false, "poisson_regression_param"},
    {"reg:gamma", GB_LINK_EXP, false, "reg_loss_param"},
    {"reg:tweedie", GB_LINK_EXP, false, "tweedie_regression_param", {"tweedie_variance_power"}},
    {"survival:cox", GB_LINK_EXP, false, NULL},
    {"survival:aft",
     GB_LINK_EXP,
     false,
     "aft_loss_param",
     {"aft_loss_distribution", "aft_loss_distribution_scale"}},
    {"rank:ndcg", GB_LINK_IDENTITY, false, "lambdarank_param", {"ndcg_exp_gain"}},
    {"rank:map", GB_LINK_IDENTITY, false, "lambdarank_param"},
    {"rank:pairwise", GB_LINK_IDENTITY, false, "lambdarank_param"},
};

const gb_xgboost_objective *gb_xgboost_objective_named(const char *name) {
    if (strcmp(name, "reg:linear") == 0) name = "reg:squarederror";
    for (size_t i = 0; i < GB_COUNT_OF(objectives); i++)
        if (strcmp(name, objectives[i].name) == 0) return &objectives[i];
    return NULL;
}

const gb_xgboost_objective *gb_xgboost_objective_with(gb_link link, bool classifies) {
    const gb_xgboost_objective *first = NULL;
    for (size_t i = 0; i < GB_COUNT_OF(objectives); i++) {
        if (objectives[i].link != link) continue;
        if (objectives[i].classifies == classifies) return &objectives[i];
        if (!first) first = &objectives[i];
    }
    return first;
}

/* XGBoost keeps probabilities and gaps at least this far from their limits. */
#define CLEARANCE 1e-6F

static float logarithm(double value) {
    return value > 0 && isfinite(value) ? (float)gb_log(value) : NAN;
}

static float logit(float probability) {
    if (!(probability >= 0 && probability <= 1)) return NAN;
    return -logarithm(1 / (float)gb_clamp(probability, CLEARANCE, 1 - CLEARANCE) - 1);
}

/* The inverse of gb_link_gap. */
static float gap_margin(float gap) {
    const double softplus = GB_MAX(CLEARANCE, gap - CLEARANCE);
    return (float)softplus + logarithm(1 - gb_exp(-softplus));
}

void gb_xgboost_scores_to_margins(gb_link link, double *scores, uint32_t outputs) {
    for (uint32_t output = outputs; output-- > 0;) {
        const float score = (float)scores[output];
        if (link == GB_LINK_LOGISTIC) scores[output] = logit(score);
        if (link == GB_LINK_EXP) scores[output] = logarithm(score);
        if (link == GB_LINK_GAPS && output > 0)
            scores[output] = gap_margin(score - (float)scores[output - 1]);
    }
}
