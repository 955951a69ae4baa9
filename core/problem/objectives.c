#include "problem/objectives.h"

#include "gb_support.h"
#include "params/words.h"

const gb_objective_info gb_custom_objective = {"custom", "", GB_OBJECTIVE_SQUARED_ERROR,
                                               GB_LINK_IDENTITY, "rmse"};

static const gb_objective_info objectives[] = {
    {"reg:squarederror",
     "reg:linear regression regression_l2 l2 squared_error mean_squared_error mse l2_root "
     "root_mean_squared_error rmse",
     GB_OBJECTIVE_SQUARED_ERROR, GB_LINK_IDENTITY, "rmse"},
    {"reg:squaredlogerror", "", GB_OBJECTIVE_SQUARED_LOG_ERROR, GB_LINK_IDENTITY, "rmsle",
     GB_RANGE_ABOVE_MINUS_ONE},
    {"reg:logistic", "cross_entropy xentropy", GB_OBJECTIVE_LOGISTIC, GB_LINK_LOGISTIC, "rmse",
     GB_RANGE_FRACTIONS},
    {"reg:pseudohubererror", "huber", GB_OBJECTIVE_PSEUDO_HUBER, GB_LINK_IDENTITY, "mphe"},
    {"reg:absoluteerror", "regression_l1 l1 absolute_error mean_absolute_error mae",
     GB_OBJECTIVE_ABSOLUTE_ERROR, GB_LINK_IDENTITY, "mae"},
    {"reg:quantileerror", "quantile", GB_OBJECTIVE_QUANTILE, GB_LINK_SORTED, "quantile"},
    {"reg:expectileerror", "expectile", GB_OBJECTIVE_EXPECTILE, GB_LINK_GAPS, "expectile"},
    {"reg:gamma", "gamma", GB_OBJECTIVE_GAMMA, GB_LINK_EXP, "gamma-deviance", GB_RANGE_POSITIVE},
    {"reg:tweedie", "tweedie", GB_OBJECTIVE_TWEEDIE, GB_LINK_EXP, "tweedie-nloglik",
     GB_RANGE_NOT_NEGATIVE},
    {"count:poisson", "poisson", GB_OBJECTIVE_POISSON, GB_LINK_EXP, "poisson-nloglik",
     GB_RANGE_NOT_NEGATIVE},
    {"binary:logistic", "binary", GB_OBJECTIVE_LOGISTIC, GB_LINK_LOGISTIC, "logloss",
     GB_RANGE_FRACTIONS, GB_LABELS_TWO_CLASSES},
    {"binary:logitraw", "", GB_OBJECTIVE_LOGISTIC, GB_LINK_IDENTITY, "logloss", GB_RANGE_FRACTIONS,
     GB_LABELS_TWO_CLASSES},
    {"binary:hinge", "", GB_OBJECTIVE_HINGE, GB_LINK_STEP, "error", GB_RANGE_ZERO_OR_ONE,
     GB_LABELS_TWO_CLASSES},
    {"multi:softprob", "multi:softmax multiclass softmax", GB_OBJECTIVE_SOFTMAX, GB_LINK_SOFTMAX,
     "mlogloss", GB_RANGE_ANY, GB_LABELS_CLASSES},
    {"survival:cox", "", GB_OBJECTIVE_COX, GB_LINK_EXP, "cox-nloglik"},
    {"survival:aft", "", GB_OBJECTIVE_AFT, GB_LINK_EXP, "aft-nloglik", GB_RANGE_NOT_NEGATIVE},
    {"rank:pairwise", "", GB_OBJECTIVE_RANK_PAIRWISE, GB_LINK_IDENTITY, "ndcg"},
    {"rank:ndcg", "lambdarank", GB_OBJECTIVE_RANK_NDCG, GB_LINK_IDENTITY, "ndcg", GB_RANGE_GRADES},
    {"rank:map", "", GB_OBJECTIVE_RANK_MAP, GB_LINK_IDENTITY, "map", GB_RANGE_ZERO_OR_ONE},
};

const gb_objective_info *gb_objective_find(const char *name) {
    for (size_t i = 0; i < GB_COUNT_OF(objectives); i++)
        if (gb_words_find(objectives[i].name, name) || gb_words_find(objectives[i].aliases, name))
            return &objectives[i];
    return NULL;
}
