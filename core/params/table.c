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
#define NAMED(name_, aliases_, default_)                                                           \
    .info.name = (name_), .info.aliases = (aliases_), .info.default_value = (default_)

const gb_param gb_param_table[] = {
    {NAMED("objective", "", "auto"), FIELD(objective, GB_PARAM_OBJECTIVE),
     .info.values = "auto, reg:squarederror, reg:logistic, binary:logistic or multi:softprob",
     .info.help = "The loss to minimise. With auto, text or two-valued labels classify and other "
                  "numbers regress."},
    {NAMED("num_class", "num_classes", "0"), INTEGER(num_class, 0, GB_MOST_OUTPUTS),
     .info.help = "The number of classes, when labels count from 0 and some may not occur. "
                  "With 0, the classes are the labels that do occur."},
    {NAMED("rounds", "n_estimators num_boost_round num_round num_rounds num_iterations", "100"),
     INTEGER(rounds, 0, 10000000),
     .info.help = "The number of boosting rounds. Each adds a tree for every output."},
    {NAMED("learning_rate", "eta shrinkage_rate", "0.1"),
     NUMBER(rules.learning_rate, 1e-12, 1e3, "a number from 1e-12 to 1000"),
     .info.help = "The part of each tree's full step that is taken."},
    {NAMED("max_depth", "", "6"), INTEGER(max_depth, -1, GB_MOST_DEPTH),
     .info.help = "The most splits on a path from root to leaf; 0 or -1 for no limit."},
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
    {NAMED("subsample", "bagging_fraction", "1"), SHARE(rules.subsample),
     .info.help = "The part of the rows that each tree is grown from."},
    {NAMED("sampling_method", "", "uniform"), TEXT(sampling_method, "uniform or gradient_based"),
     .choices = "uniform gradient_based",
     .info.help = "With gradient_based, rows with larger gradients are sampled more often and "
                  "weighted less."},
    {NAMED("colsample_bytree", "feature_fraction", "1"), SHARE(rules.colsample_bytree),
     .info.help = "The part of the features that a tree may use."},
    {NAMED("colsample_bylevel", "", "1"), SHARE(rules.colsample_bylevel),
     .info.help = "The part of a tree's features that each of its levels may use."},
    {NAMED("colsample_bynode", "feature_fraction_bynode", "1"), SHARE(rules.colsample_bynode),
     .info.help = "The part of a level's features that each of its nodes may use."},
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
     .info.help = "The largest leaf value, before the learning rate; 0 for no limit."},
    {NAMED("base_score", "", "nan"),
     NUMBER(base_score, -GB_MOST_MAGNITUDE, GB_MOST_MAGNITUDE, "a number, or nan"),
     .info.help = "The prediction before any tree. With nan, it is fitted to the labels."},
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
};

const size_t gb_param_count = GB_COUNT_OF(gb_param_table);
_Static_assert(GB_COUNT_OF(gb_param_table) <= GB_MOST_PARAMS, "gb_params.spellings is too short");

const gb_param_info *gb_param_describe(size_t index) {
    return index < gb_param_count ? &gb_param_table[index].info : NULL;
}
