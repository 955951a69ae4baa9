#include "formats/lightgbm/objective.h"

#include "gb_support.h"

static const gb_lightgbm_objective objectives[] = {
    {"regression", "reg:squarederror", GB_LINK_IDENTITY},
    {"regression_l1", "reg:absoluteerror", GB_LINK_IDENTITY},
    {"quantile", "reg:quantileerror", GB_LINK_IDENTITY, false, false, "alpha", "quantile_alpha"},
    {"huber", "huber", GB_LINK_IDENTITY},
    {"fair", "fair", GB_LINK_IDENTITY},
    {"mape", "mape", GB_LINK_IDENTITY},
    {"poisson", "count:poisson", GB_LINK_EXP},
    {"gamma", "reg:gamma", GB_LINK_EXP},
    {"tweedie", "reg:tweedie", GB_LINK_EXP, false, false, "tweedie_variance_power",
     "tweedie_variance_power"},
    {"binary", "binary:logistic", GB_LINK_LOGISTIC, true},
    {"cross_entropy", "reg:logistic", GB_LINK_LOGISTIC},
    {"xentropy", "reg:logistic", GB_LINK_LOGISTIC},
    {"multiclass", "multi:softprob", GB_LINK_SOFTMAX, true, true},
    {"multiclassova", "multiclassova", GB_LINK_LOGISTIC, true, true},
    {"lambdarank", "rank:ndcg", GB_LINK_IDENTITY},
    {"rank_xendcg", "rank:ndcg", GB_LINK_IDENTITY},
    {"custom", "custom", GB_LINK_IDENTITY, false, true},
};

const gb_lightgbm_objective *gb_lightgbm_objective_named(const char *name) {
    for (size_t i = 0; i < GB_COUNT_OF(objectives); i++)
        if (strcmp(name, objectives[i].name) == 0) return &objectives[i];
    return NULL;
}

const gb_lightgbm_objective *gb_lightgbm_objective_with(gb_link link, uint32_t outputs,
                                                        const char *own_name) {
    if (outputs == 1 && (link == GB_LINK_SORTED || link == GB_LINK_GAPS)) link = GB_LINK_IDENTITY;
    const gb_lightgbm_objective *first = NULL;
    for (size_t i = 0; i < GB_COUNT_OF(objectives); i++) {
        const gb_lightgbm_objective *const each = &objectives[i];
        if (each->link != link || (outputs > 1 && !each->has_several_outputs)) continue;
        if (strcmp(each->own_name, own_name) == 0) return each;
        if (!first) first = each;
    }
    return first;
}
