#include "params/table.h"

#include "base/limits.h"
#include "gb_support.h"

#include <math.h>

#define WORDS_(number) #number
#define WORDS(number) WORDS_(number)

#define FIELD(name, kind_) .kind = (kind_), .offset = offsetof(gb_params, name)
#define INTEGER(name, low_, high_)                                                                 \
    FIELD(name, GB_PARAM_INTEGER),                                                                 \
        .low = (low_), .high = (high_),                                                            \
        .info.values = "a whole number from " WORDS(low_) " to " WORDS(high_)
#define NUMBER(name, low_, high_, words)                                                           \
    FIELD(name, GB_PARAM_NUMBER), .low = (low_), .high = (high_), .info.values = (words)
#define AMOUNT(name) NUMBER(name, 0, GB_MOST_MAGNITUDE, "a number from 0 to 1e36")
#define SHARE(name) NUMBER(name, 1e-4, 1, "a number from 0.0001 to 1")
#define TEXT(name, words)                                                                          \
    FIELD(name, GB_PARAM_TEXT), .high = sizeof((gb_params *)0)->name, .info.values = (words)
#define FLAG(name) FIELD(name, GB_PARAM_FLAG), .info.values = "true or false"
#define LEVELS(name)                                                                               \
    FIELD(name, GB_PARAM_LEVELS),                                                                  \
        .info.values =                                                                             \
            "up to " WORDS(GB_MOST_QUANTILES) " rising numbers between 0 and 1, or none"
#define NAMED(name_, aliases_, default_)                                                           \
    .info.size = sizeof(gb_param_info), .info.name = (name_), .info.aliases = (aliases_),          \
    .info.default_value = (default_)

const gb_param gb_param_table[] = {
    {NAMED("objective", "", "auto"), FIELD(objective, GB_PARAM_OBJECTIVE),
     .info.values = "auto, reg:squarederror, reg:squaredlogerror, reg:logistic, "
                    "reg:pseudohubererror, reg:absoluteerror, reg:quantileerror, "
                    "reg:expectileerror, reg:gamma, reg:tweedie, count:poisson, binary:logistic, "
                    "binary:logitraw, binary:hinge, multi:softprob, survival:cox, survival:aft, "
                    "rank:pairwise, rank:ndcg or rank:map",
     .info.help = "The loss to minimise. With auto, text or two-valued labels classify and other "
                  "numbers regress."},
    {NAMED("num_class", "num_classes", "0"), INTEGER(num_class, 0, GB_MOST_OUTPUTS),
     .info.help = "The number of classes, when labels count from 0 and some may not occur. "
                  "With 0, the classes are the labels that do occur."},
    {NAMED("rounds", "n_estimators num_boost_round num_round num_rounds num_iterations", "auto"),
     .unchosen = "100", INTEGER(rounds, 0, 10000000),
     .info.help =
         "The number of boosting rounds. Each adds a tree for every output. With auto, it is "
         "chosen on held-out rows."},
    {NAMED("learning_rate", "eta shrinkage_rate", "auto"), .unchosen = "0.1",
     NUMBER(rules.learning_rate, 1e-12, 1e3, "a number from 1e-12 to 1000"),
     .info.help = "The part of each tree's full step that is taken. With auto, it follows from the "
                  "rounds."},
    {NAMED("max_depth", "", "auto"), .unchosen = "6", INTEGER(max_depth, -1, GB_MOST_DEPTH),
     .info.help = "The most splits on a path from root to leaf; 0 or -1 for no limit. With auto, 6 "
                  "if rounds is given, and otherwise chosen with them."},
    {NAMED("max_leaves", "max_leaf_nodes", "0"), INTEGER(max_leaves, 0, 100000000),
     .info.help = "The most leaves in a tree; 0 for no limit."},
    {NAMED("grow_policy", "", "depthwise"), TEXT(grow_policy, "depthwise or lossguide"),
     .choices = "depthwise lossguide leafwise",
     .info.help =
         "Which node is split next under max_leaves: the shallowest, or that of most gain."},
    {NAMED("num_leaves", "", "0"), INTEGER(num_leaves, 0, 100000000),
     .info.help = "LightGBM's way: max_leaves with lossguide, and to any depth unless max_depth is "
                  "given."},
    {NAMED("num_parallel_tree", "", "1"), INTEGER(num_parallel_tree, 1, 100000),
     .info.help = "The trees that a round grows for each output, from the same gradients, and "
                  "averages."},
    {NAMED("max_bin", "max_bins", "256"), INTEGER(max_bin, 2, 16000000),
     .info.help = "The most bins for a feature, counting the one for missing values."},
    {NAMED("reg_lambda", "lambda lambda_l2", "1"), AMOUNT(rules.reg_lambda),
     .info.help = "The L2 penalty on leaf values."},
    {NAMED("reg_alpha", "alpha lambda_l1", "0"), AMOUNT(rules.reg_alpha),
     .info.help = "The L1 penalty on leaf values."},
    {NAMED("gamma", "min_split_loss min_split_gain min_gain_to_split", "0"), AMOUNT(rules.gamma),
     .info.help = "The gain that a split must exceed."},
    {NAMED("min_child_weight", "min_sum_hessian_in_leaf", "1"), AMOUNT(rules.min_child_weight),
     .info.help = "The least sum of hessians in a leaf."},
    {NAMED("min_data_in_leaf", "min_child_samples min_samples_leaf", "1"),
     INTEGER(rules.min_data_in_leaf, 0, 100000000),
     .info.help = "The fewest rows in a leaf, of those that its tree was grown from."},
    {NAMED("subsample", "bagging_fraction", "auto"), .unchosen = "1", SHARE(rules.subsample),
     .info.help = "The part of the rows that each tree is grown from. With auto, all if rounds is "
                  "given, and otherwise 0.8."},
    {NAMED("sampling_method", "", "uniform"), TEXT(sampling_method, "uniform or gradient_based"),
     .choices = "uniform gradient_based",
     .info.help = "With gradient_based, rows with larger gradients are sampled more often and "
                  "weighted less."},
    {NAMED("colsample_bytree", "feature_fraction", "1"), SHARE(rules.colsample_bytree),
     .info.help = "The part of the features that a tree may use."},
    {NAMED("colsample_bylevel", "", "1"), SHARE(rules.colsample_bylevel),
     .info.help = "The part of a tree's features that each of its levels may use."},
    {NAMED("colsample_bynode", "feature_fraction_bynode", "auto"), .unchosen = "1",
     SHARE(rules.colsample_bynode),
     .info.help =
         "The part of a level's features that each of its nodes may use. With auto, all if "
         "rounds is given, and otherwise about half."},
    {NAMED("monotone_constraints", "", ""), FIELD(monotone_constraints, GB_PARAM_LIST),
     .info.values = "1, 0 or -1 for every feature, as in 1,0,-1; or for some, as in age:1,debt:-1",
     .info.help =
         "Features that may only raise (1) or only lower (-1) the prediction as they rise."},
    {NAMED("interaction_constraints", "", ""), FIELD(interaction_constraints, GB_PARAM_LIST),
     .info.values = "groups of names or of indices from 0, as in [[0,1],[age,debt]]",
     .info.help = "A path from root to leaf uses the features of one group, or a single feature."},
    {NAMED("max_cat_to_onehot", "", "4"), INTEGER(rules.max_cat_to_onehot, 0, GB_MOST_LEVELS),
     .info.help = "A feature with no more categories than this is split one category at a time."},
    {NAMED("max_cat_threshold", "", "64"), INTEGER(rules.max_cat_threshold, 1, 1024),
     .info.help = "The most categories that one split parts from the rest."},
    {NAMED("cat_smooth", "", "10"), AMOUNT(rules.cat_smooth),
     .info.help = "A category with fewer rows in a node stays with the rest, and one with not many "
                  "more is ranked cautiously."},
    {NAMED("cat_penalty", "", "1"), AMOUNT(rules.cat_penalty),
     .info.help = "How much of the gain that grouping categories would find in pure noise is "
                  "deducted."},
    {NAMED("max_delta_step", "", "0"), AMOUNT(rules.max_delta_step),
     .info.help = "The largest leaf value, before the learning rate; 0 for no limit. For "
                  "count:poisson the default is 0.7."},
    {NAMED("base_score", "", "nan"),
     NUMBER(base_score, -GB_MOST_MAGNITUDE, GB_MOST_MAGNITUDE, "a number, or nan"),
     .info.help = "The prediction before any tree. With nan, it is fitted to the labels."},
    {NAMED("scale_pos_weight", "", "1"),
     NUMBER(scale_pos_weight, 1e-12, 1e12, "a number from 1e-12 to 1e12"),
     .info.help = "Multiplies the weight of the second of two classes, in training alone."},
    {NAMED("huber_slope", "", "1"),
     NUMBER(huber_slope, 1e-36, GB_MOST_MAGNITUDE, "a number from 1e-36 to 1e36"),
     .info.help = "The residual at which the pseudo-Huber loss turns from square to straight."},
    {NAMED("quantile_alpha", "", "none"), LEVELS(quantile_alpha),
     .info.help = "The quantiles to predict, each with an output of its own."},
    {NAMED("expectile_alpha", "", "none"), LEVELS(expectile_alpha),
     .info.help = "The expectiles to predict, each with an output of its own."},
    {NAMED("tweedie_variance_power", "", "1.5"),
     NUMBER(tweedie_variance_power, 1, 0x1.fffffffffffffp0, "a number from 1 to below 2"),
     .info.help = "Places the Tweedie distribution between Poisson (1) and gamma (2)."},
    {NAMED("aft_loss_distribution", "", "normal"),
     TEXT(aft_distribution, "normal, logistic or extreme"), .choices = "normal logistic extreme",
     .info.help = "The distribution of the noise in the logarithm of a survival time."},
    {NAMED("aft_loss_distribution_scale", "", "1"),
     NUMBER(aft_scale, 1e-6, 1e6, "a number from 1e-6 to 1e6"),
     .info.help = "The scale of that noise."},
    {NAMED("lambdarank_pair_method", "", "topk"), TEXT(pair_method, "topk or mean"),
     .choices = "topk mean",
     .info.help = "Ranking learns from all pairs with a row at the top, or from pairs at random."},
    {NAMED("lambdarank_num_pair_per_sample", "lambdarank_truncation_level", "0"),
     INTEGER(pairs_per_sample, 0, 1000000),
     .info.help = "The rows at the top, or the pairs drawn for each row; 0 for 32, or for 1."},
    {NAMED("lambdarank_normalization", "lambdarank_norm", "true"), FLAG(normalises_groups),
     .info.help = "Whether to keep groups with many pairs from outweighing the others."},
    {NAMED("lambdarank_score_normalization", "", "true"), FLAG(normalises_scores),
     .info.help = "Whether a pair counts for less the further apart its scores are."},
    {NAMED("ndcg_exp_gain", "", "true"), FLAG(exponential_gain),
     .info.help = "Whether a row is worth 2^label - 1 to NDCG, rather than its label."},
    {NAMED("eval_metric", "metric metrics", "auto"), FIELD(eval_metric, GB_PARAM_METRICS),
     .high = sizeof((gb_params *)0)->eval_metric,
     .info.values =
         "auto, none, or a list of rmse, mse, rmsle, mae, mape, mphe, quantile, "
         "expectile, logloss, error[@T], mlogloss, merror, auc, aucpr, poisson-nloglik, "
         "gamma-nloglik, gamma-deviance, tweedie-nloglik[@POWER], cox-nloglik, "
         "aft-nloglik, interval-regression-accuracy, ndcg[@K][-], map[@K][-] and pre[@K]",
     .info.help = "What to measure on validation sets. With auto, the objective's usual metric."},
    {NAMED("early_stopping_rounds", "early_stopping_round early_stopping", "0"),
     INTEGER(early_stopping_rounds, 0, 10000000),
     .info.help = "Stop once the last metric of the last validation set has not improved for this "
                  "many rounds, and keep the best; 0 never to stop."},
    {NAMED("early_stopping_min_delta", "min_delta", "0"), AMOUNT(early_stopping_min_delta),
     .info.help = "The change in that metric that an improvement must exceed."},
    {NAMED("missing", "", "nan"), NUMBER(missing, -INFINITY, INFINITY, "a number, or nan"),
     .info.help = "A feature value that means missing, besides NaN. The model remembers it."},
    {NAMED("seed", "random_state random_seed", "0"), INTEGER(seed, 0, 4294967295),
     .info.help = "The seed of every random choice."},
    {NAMED("backend", "device", "auto"),
     TEXT(backend, "auto, cpu, gpu, a name such as cuda:1, or a plugin's absolute path"),
     .info.help = "Where to run. If this is not given, GB_BACKEND decides."},
    {NAMED("threads", "n_jobs nthread num_threads", "0"), INTEGER(threads, -1, 65536),
     .info.help = "The most CPU threads to use; 0 or -1 for all that the process may have."},
    {NAMED("tree_method", "", "hist"), TEXT(tree_method, "hist or auto"), .choices = "hist auto",
     .info.help = "Trees always grow from histograms; this takes the spelling that XGBoost needs."},
    {NAMED("booster", "boosting boosting_type", "gbtree"), TEXT(booster, "gbtree or gbdt"),
     .choices = "gbtree gbdt", .info.help = "Models are always plain sums of trees."},
    {NAMED("bagging_freq", "subsample_freq", "1"), INTEGER(bagging_freq, 1, 1),
     .info.help = "Rows are always sampled anew for each tree."},
    {NAMED("enable_categorical", "", "true"), FLAG(enable_categorical),
     .info.help = "Has no effect: categorical columns are always split as such."},
    {NAMED("verbosity", "", "0"), INTEGER(verbosity, -1, 3),
     .info.help = "Has no effect: GB_LOG says how much the library writes."},
};

const size_t gb_param_count = GB_COUNT_OF(gb_param_table);
_Static_assert(GB_COUNT_OF(gb_param_table) <= GB_MOST_PARAMS, "gb_params.spellings is too short");

const gb_param_info *gb_param_describe(size_t index) {
    return index < gb_param_count ? &gb_param_table[index].info : NULL;
}

const gb_param *gb_param_of(const gb_params *params, const void *field) {
    const gb_param *param = gb_param_table;
    while ((const char *)params + param->offset != field)
        param++;
    return param;
}
