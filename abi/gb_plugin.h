/* The contract between libgb and a backend.
 *
 * A backend is a shared library named libgb_NAME.so that exports one function, gb_plugin_entry,
 * and does not link libgb. The core decides (cuts, growth, stopping, formats); a backend computes.
 * Every backend gives the same models and predictions, bit for bit. The headers beside this one
 * hold the arithmetic that makes it so; compile them without fast-math and without contraction
 * into fused multiply-adds. `gb check PATH` tests a backend against this contract.
 *
 * Versions. Host and plugin must have the same major version; any two minors work together. A
 * struct that begins with `size` grows only at its end, so guard a field that is newer than the
 * oldest minor you support with GB_HAS_FIELD. Work that needs a newer field is never sent to a
 * plugin that has not declared the matching objective, option or bin layout. That promise
 * covers this header and gb_types.h; the others change with the two revisions in gb_plugin.
 *
 * Errors. A slot that fails writes the cause into `error`, returns a status, keeps nothing that it
 * allocated and leaves the handle that it was to make as it was. A handle is never NULL. Nothing
 * aborts, exits or throws. After a failure the core may only destroy the grower or bins involved;
 * every other object stays usable. Arguments have been validated, and pointers are valid for the
 * call alone unless a slot says otherwise.
 *
 * Order. Operations on one gb_device take effect in the order of their calls but need not be
 * finished on return, so a backend may queue, fuse or record them, and may report a failure from a
 * later call. Slots that hand results to the host wait for them.
 *
 * Threads. A gb_device is used by one thread at a time, except for the slots that take a
 * gb_rows_job, which any number of threads call at once. Bins may be read through any gb_device of
 * the same ordinal, by several at once. `threads` is always the most host threads that a call may
 * use, and at least one. The calling thread rounds to nearest and keeps subnormal numbers; a
 * plugin does the same on threads of its own (gb_float_mode.h). */
#ifndef GB_PLUGIN_H
#define GB_PLUGIN_H

#include "gb_types.h"

#ifdef __cplusplus
extern "C" {
#endif

#define GB_ABI_MAJOR 1
#define GB_ABI_MINOR 0

/* Rises whenever a formula changes a trained model's bytes. Training needs the host's revision. */
#define GB_ARITHMETIC_REVISION 1

/* Whether the sized struct at `pointer` is long enough to hold `field`. */
#define GB_HAS_FIELD(pointer, field)                                                               \
    ((const char *)(&(pointer)->field + 1) <= (const char *)(pointer) + (pointer)->size)

/* ---- What the host offers ------------------------------------------------------------------- */

typedef enum gb_log_level { GB_LOG_NOTICE = 1, GB_LOG_INFO = 2, GB_LOG_DEBUG = 3 } gb_log_level;

/* One piece of a parallel loop. No two tasks run at once with the same `worker`, which is below
 * the loop's `threads`. */
typedef void gb_task(void *context, int64_t index, int32_t worker);

/* Valid, and callable from any thread, for the life of the process. */
typedef struct gb_host {
    size_t size;
    uint32_t abi_major, abi_minor;
    void (*log)(gb_log_level level, const char *message);
    /* Returns `count` zeroed items, aligned to 64 bytes and on huge pages if they are many, or NULL
     * if memory ran out. */
    void *(*allocate)(size_t count, size_t item_size);
    void (*release)(void *memory); /* Accepts NULL. */
    /* Runs `task` for each index below `count` on the CPU backend's threads, or serially. */
    void (*parallel_for)(int32_t threads, int64_t count, gb_task *task, void *context);
} gb_host;

/* ---- Device: required ----------------------------------------------------------------------- */

/* A queue of operations on one piece of hardware. The plugin defines this and the other opaque
 * types. */
typedef struct gb_device gb_device;

typedef struct gb_device_info {
    size_t size;
    char name[128];
    uint64_t memory_bytes; /* Zero where the device works in the host's memory. */
} gb_device_info;

typedef struct gb_device_slots {
    size_t size;
    /* Finds the hardware, loading the driver if there is one. Gives a count of at least one, or
     * fails: with GB_ERROR_NO_DEVICE if there is nothing to use, and with GB_ERROR_UNAVAILABLE if
     * something stands in the way, such as an old driver. Called once, before any slot below. */
    gb_status (*count)(int32_t *count, gb_error *error);
    /* Fills in `info`, then fails with GB_ERROR_UNAVAILABLE if this device cannot be used. */
    gb_status (*describe)(int32_t ordinal, gb_device_info *info, gb_error *error);
    /* Called for every dataset, training run and model, so it should be cheap after the first. */
    gb_status (*open)(int32_t ordinal, gb_device **device, gb_error *error);
    /* Called after everything made through `device` has been destroyed. */
    void (*close)(gb_device *device);
    /* Waits for every operation so far. */
    gb_status (*synchronize)(gb_device *device, gb_error *error);
    /* Optional. A CPU backend lends the core its threads here; see gb_host.parallel_for. */
    void (*parallel_for)(int32_t threads, int64_t count, gb_task *task, void *context);
} gb_device_slots;

/* ---- Memory: required. gb_host_memory.h has all of it for a backend on the CPU. -------------- */

typedef struct gb_buffer gb_buffer;

typedef struct gb_memory_slots {
    size_t size;
    /* Makes a buffer of `bytes` zeros. */
    gb_status (*allocate)(gb_device *device, size_t bytes, gb_buffer **buffer, gb_error *error);
    /* Makes a buffer, never written to, with the content of `source`. That memory outlives the
     * buffer unchanged, so the buffer may be the memory itself. */
    gb_status (*mirror)(gb_device *device, const void *source, size_t bytes, int32_t threads,
                        gb_buffer **buffer, gb_error *error);
    void (*release)(gb_device *device, gb_buffer *buffer);
    gb_status (*upload)(gb_device *device, gb_buffer *buffer, size_t offset, const void *source,
                        size_t bytes, int32_t threads, gb_error *error);
    gb_status (*download)(gb_device *device, const gb_buffer *buffer, size_t offset, void *target,
                          size_t bytes, int32_t threads, gb_error *error);
} gb_memory_slots;

/* ---- Objective: for training, with the histogram and split groups --------------------------- */

typedef enum gb_objective {
    GB_OBJECTIVE_SQUARED_ERROR = 0,
    GB_OBJECTIVE_LOGISTIC = 1,
    GB_OBJECTIVE_SOFTMAX = 2, /* Labels are the numbers of outputs. */
    GB_OBJECTIVE_SQUARED_LOG_ERROR = 3,
    GB_OBJECTIVE_PSEUDO_HUBER = 4,
    GB_OBJECTIVE_ABSOLUTE_ERROR = 5,
    GB_OBJECTIVE_QUANTILE = 6,
    GB_OBJECTIVE_EXPECTILE = 7,
    GB_OBJECTIVE_POISSON = 8,
    GB_OBJECTIVE_GAMMA = 9,
    GB_OBJECTIVE_TWEEDIE = 10,
    GB_OBJECTIVE_HINGE = 11,
    GB_OBJECTIVE_AFT = 12,
    GB_OBJECTIVE_COX = 13, /* A label is a time, negated if no event ended it. */
    GB_OBJECTIVE_RANK_PAIRWISE = 14,
    GB_OBJECTIVE_RANK_NDCG = 15,
    GB_OBJECTIVE_RANK_MAP = 16,
} gb_objective;

/* A quantity that adds up over rows. */
typedef enum gb_metric {
    GB_METRIC_SQUARED_ERROR = 0,
    GB_METRIC_SQUARED_LOG_ERROR = 1,
    GB_METRIC_ABSOLUTE_ERROR = 2,
    GB_METRIC_RELATIVE_ERROR = 3,
    GB_METRIC_ROOT_ERROR = 4, /* Of one output. It gives gb_gradient_job.scales. */
    GB_METRIC_PSEUDO_HUBER = 5,
    GB_METRIC_QUANTILE = 6,
    GB_METRIC_EXPECTILE = 7,
    GB_METRIC_LOG_LOSS = 8,
    GB_METRIC_MISTAKES = 9,
    GB_METRIC_POISSON = 10,
    GB_METRIC_GAMMA = 11,
    GB_METRIC_GAMMA_DEVIANCE = 12,
    GB_METRIC_TWEEDIE = 13,
    GB_METRIC_CLASS_LOG_LOSS = 14,
    GB_METRIC_CLASS_MISTAKES = 15,
    GB_METRIC_AFT = 16,
    GB_METRIC_WITHIN_BOUNDS = 17,
    GB_METRIC_COX = 18,
    GB_METRIC_NDCG = 19,
    GB_METRIC_MAP = 20,
    GB_METRIC_PRECISION = 21,
} gb_metric;

typedef enum gb_distribution {
    GB_DISTRIBUTION_NORMAL = 0,
    GB_DISTRIBUTION_LOGISTIC = 1,
    GB_DISTRIBUTION_EXTREME = 2,
} gb_distribution;

/* The constants in the formulas of objectives and metrics. */
typedef struct gb_loss {
    size_t size;
    double scale_pos_weight, huber_slope, tweedie_variance_power, max_delta_step;
    double threshold; /* A prediction above this is for the second class. */
    double aft_scale;
    gb_distribution aft_distribution;
    uint32_t top;          /* How many of a group's best rows count. */
    uint32_t drawn_pairs;  /* For each row; or zero for all pairs that have a row at the top. */
    bool exponential_gain; /* A row is worth 2^label - 1 rather than its label. */
    bool normalises_groups, normalises_scores;
    bool irrelevance_fails; /* A group without a relevant row scores zero rather than one. */
} gb_loss;

/* A table's labels, and the margins that a model gives its rows so far. gb_view.h reads it. */
typedef struct gb_examples {
    size_t size;
    uint32_t rows, outputs;
    uint32_t targets;              /* One, or one for each output. */
    const gb_buffer *labels;       /* double[targets][rows] */
    const gb_buffer *upper_bounds; /* double[rows], or NULL for the labels */
    const gb_buffer *weights;      /* double[rows], or NULL for ones */
    const gb_buffer *levels;       /* double[outputs] for quantiles and expectiles, or NULL */
    const gb_buffer *intercepts;   /* double[outputs] */
    const gb_buffer *offsets;      /* double[outputs][rows], or NULL for zeros */
    const gb_buffer *sums;         /* float[outputs][rows]: the leaves so far */

    /* For ranking, where a group is a query and its rows share a weight, and for Cox's model, where
     * the groups are the times in rising order. */
    uint32_t groups, largest_group;
    const gb_buffer *order;    /* uint32_t[rows]: by group, and within one by falling label */
    const gb_buffer *starts;   /* uint32_t[groups + 1]: each group's place in `order` */
    const gb_buffer *group_of; /* uint32_t[rows] */
    gb_buffer *scratch;        /* gb_scratch_bytes (gb_passes.h), for the length of a call */

    uint32_t first_row; /* GB_OPTION_WORKERS: random numbers count the rows from here. */
} gb_examples;

/* The first and second derivatives of one row's loss in one margin. Both are finite. */
typedef struct gb_gradient {
    float gradient, hessian;
} gb_gradient;

/* How many of an output's derivatives have each float32 exponent. */
typedef struct gb_magnitudes {
    uint64_t gradient[256], hessian[256];
} gb_magnitudes;

typedef struct gb_gradient_job {
    size_t size;
    int32_t threads;
    gb_objective objective;
    const gb_examples *examples;
    const gb_loss *loss;
    uint64_t key;            /* Of this round's random numbers. */
    const gb_buffer *scales; /* double[outputs]: a typical residual, if gb_objective_is_scaled */
    gb_buffer *gradients;    /* gb_gradient[outputs][rows], written */
    gb_buffer *magnitudes;   /* gb_magnitudes[outputs], written */
} gb_gradient_job;

typedef struct gb_metric_job {
    size_t size;
    int32_t threads;
    gb_metric metric;
    const gb_examples *examples;
    const gb_loss *loss;
    gb_link link;
    uint32_t output;  /* For GB_METRIC_ROOT_ERROR. */
    gb_buffer *total; /* gb_exact_sum (gb_exact_sum.h), written */
} gb_metric_job;

/* Each slot first runs the passes that gb_passes.h lists for its job; most jobs have none. */
typedef struct gb_objective_slots {
    size_t size;
    /* Computes every row's derivatives (gb_objective.h) and counts their exponents (gb_fixed.h). */
    gb_status (*gradients)(gb_device *device, const gb_gradient_job *job, gb_error *error);
    /* Adds up every row's gb_metric_term (gb_metric.h). Optional if no metric is declared. */
    gb_status (*measure)(gb_device *device, const gb_metric_job *job, gb_error *error);
} gb_objective_slots;

/* ---- Histogram -------------------------------------------------------------------------------
 *
 * A tree grows in steps. Its table of nodes ends with a batch of *open* nodes, which each step
 * replaces with their children:
 *
 *     histogram.start                                       the root is open
 *     histogram.build, split.find, histogram.partition      once a step, in this order
 *     split.finish                                          the open nodes become leaves
 *
 * Derivatives are rounded to integers at the start, so their sums are exact in any order. A row
 * whose derivatives are both zero, through its weight or through sampling, adds nothing to any
 * histogram but still reaches a leaf.
 *
 * Workers that each hold some of the rows grow a *shared* tree, and each has all of its table. Then
 * split.read opens each step that has nodes, and in place of build and find come histogram.sum and
 * split.search, for one batch of the open nodes after another. Between the two, the core adds up
 * the workers' histograms. It also keeps and subtracts them, so the backend needs no pool. */

/* A training table with each value replaced by the number of its bin. */
typedef struct gb_bins gb_bins;

/* The node table, each row's node, and the histograms of the tree that is growing. */
typedef struct gb_grower gb_grower;

/* Feature f has the rising cuts values[starts[f]] up to values[starts[f + 1]]. A missing value is
 * in bin 0, and any other in bin 1 + the number of cuts below it (gb_route.h). */
typedef struct gb_cuts {
    size_t size;
    uint32_t features;
    const uint64_t *starts;
    const double *values;
    double missing; /* As in gb_forest. */
} gb_cuts;

#define GB_DENSE UINT32_MAX

/* Features that the core has binned itself, column by column, because most of their rows share a
 * bin or because they have too many bins to be dense. A feature's entries are those from
 * starts[feature] up to starts[feature + 1]. A row without one is in the feature's usual bin; a row
 * with one may be too, so that a feature with an entry for every row is a plain column. */
typedef struct gb_listing {
    size_t size;
    const uint32_t *usual_bins; /* [feature]: GB_DENSE, with no entries, for one not listed. */
    const uint64_t *starts;
    const uint32_t *rows; /* [entry], rising within a feature. */
    const void *bins;     /* [entry], unsigned. */
    uint32_t bin_bytes;   /* 1, 2 or 4. */
} gb_listing;

/* What it points to outlives the bins. */
typedef struct gb_bins_job {
    size_t size;
    int32_t threads;
    uint32_t rows; /* At least one. */
    const gb_cuts *cuts;
    const gb_listing *listing; /* GB_BINS_LISTED; NULL if every feature is dense. */
} gb_bins_job;

/* A sum of rounded derivatives. */
typedef struct gb_sum {
    int64_t gradient, hessian;
} gb_sum;

/* How one tree's derivatives become integers; gb_fixed.h chooses and applies it. */
typedef struct gb_scale {
    float gradient, hessian; /* The powers of two that they are multiplied by. */
    float most_hessian;      /* A bound on a row's hessian, once multiplied. */
    float mean_hessian;      /* Roughly, once multiplied. */
    float noise;             /* Roughly, the sum of squared gradients over that of hessians. */
    float chance_unit;       /* What a unit of gradient adds to a row's chance of being sampled. */
    uint32_t row_bits;       /* The low bits of a hessian that count rows instead. */
    uint32_t unused;         /* Zero, in place of padding. */
} gb_scale;

/* A numeric split sends bins from 1 up to and including `bin` left, and bin 0 by its flag. One with
 * GB_NODE_CATEGORICAL sends `bin` bins left, which are listed beside the node table. */
typedef struct gb_split {
    double score;    /* Of the two children together (gb_split.h). */
    gb_sum left;     /* Of the rows that go left. */
    int32_t feature; /* GB_LEAF for no split. */
    uint32_t bin;
    uint32_t flags;  /* GB_NODE_MISSING_LEFT or GB_NODE_CATEGORICAL, and the feature's direction. */
    uint32_t choice; /* Tells categorical splits of one size apart (gb_category.h). */
} gb_split;

typedef struct gb_growth_node {
    gb_sum sum;
    gb_split split;
    double lower, upper; /* The bounds on its step, in the units of gb_criteria. */
    uint64_t key;        /* For gb_random: it depends on the tree and on the way from the root. */
    uint32_t depth;
    uint32_t parent; /* Zero at the root. */
    uint32_t left;   /* Zero until the node has children; `left + 1` is the right one. */
    uint32_t unused; /* Zero, in place of padding. */
} gb_growth_node;

/* A node table in host memory, which the plugin owns. */
typedef struct gb_growth {
    size_t size;
    const gb_growth_node *nodes;
    uint32_t count;
    uint32_t open; /* How many nodes at the end are open. */
    gb_scale scale;
    /* [node][max_cat_threshold]: the bins, rising, that each categorical split sends left. */
    const uint32_t *levels;
} gb_growth;

/* The training parameters of the same names. Those after the first line need the option named. */
typedef struct gb_rules {
    size_t size;
    double learning_rate, reg_lambda, reg_alpha, gamma, min_child_weight, max_delta_step;
    /* GB_OPTION_SAMPLING, unless all four are one. */
    double subsample, colsample_bytree, colsample_bylevel, colsample_bynode;
    bool samples_by_gradient;
    /* GB_OPTION_CONSTRAINTS. `monotone` is whether any feature has a direction. */
    bool monotone;
    int64_t min_data_in_leaf;
    /* GB_OPTION_CATEGORICAL_SPLITS */
    int64_t max_cat_to_onehot, max_cat_threshold;
    double cat_smooth, cat_penalty;
} gb_rules;

/* A feature's traits are GB_NODE_CATEGORICAL, one of these, or zero. The bin of a category is one
 * more than its number. */
enum { GB_RISING = 8, GB_FALLING = 16 };

/* Takes a finished tree; see split.finish. A slot returns any failure of this as its own. */
typedef gb_status gb_tree_sink(void *context, const gb_growth *tree, gb_error *error);

typedef struct gb_grower_job {
    size_t size;
    int32_t threads;
    const gb_bins *bins; /* Outlives the grower. */
    const gb_rules *rules;
    uint32_t most_nodes; /* In any tree. */
    /* The most memory to hold in histograms that wait to be subtracted from. The children of a node
     * whose histogram was not kept are both built from their rows. */
    uint64_t pool_bytes;
    gb_tree_sink *sink;
    void *sink_context;

    /* [feature], or NULL for zeros. Outlives the grower, as `groups` does. */
    const uint8_t *traits;
    /* GB_OPTION_CONSTRAINTS. [feature][group_words]: a bit for each group that the feature is in,
     * where a path may hold only one group's features. No words for no such rule. */
    const uint64_t *groups;
    uint32_t group_words;
    bool keeps_gradients; /* GB_OPTION_SAMPLING: several trees start from the same ones. */
    bool chooses_nodes;   /* GB_OPTION_CHOSEN_NODES: a partition may have a list. */
    bool shared;          /* GB_OPTION_WORKERS. `most_nodes` then goes by the rows of all. */
    uint32_t first_row;   /* GB_OPTION_WORKERS: sampling counts the rows from here. */
} gb_grower_job;

/* The buffers are those of gb_gradient_job, and are left alone by the core until split.finish. */
typedef struct gb_tree_job {
    size_t size;
    uint32_t output;
    gb_buffer *gradients; /* Unless the grower keeps them, this output's may be overwritten. */
    const gb_buffer *magnitudes;
    gb_buffer *sums;
    uint64_t key; /* Of the tree's random choices. */
} gb_tree_job;

/* The same for the three calls of a step, but that a choice of nodes comes only with the last. */
typedef struct gb_step {
    size_t size;
    uint32_t depth;     /* The steps so far, which is the depth unless nodes are chosen. */
    uint32_t most_open; /* A bound on the number of open nodes, which may turn out to be zero. */
    bool last;          /* split.finish comes next, so no histogram is needed again. */
    /* The nodes to divide, rising, in place of the open ones. Each has a split but no children, and
     * there is at least one. Others stay as they are, and may be chosen in a later step. Once a
     * step has a choice, so do the tree's later ones. split.read comes between split.find and each
     * choice, and before split.finish. */
    const uint32_t *chosen;
    uint32_t chosen_count;
} gb_step;

/* A node's histogram in host memory: the bins of each feature in turn (gb_first_cell). */
typedef struct gb_histogram {
    void *cells; /* gb_sum, or gb_packed. NULL for a node that is passed over. */
    /* The core asks for this only if the sum of any of the node's rows fits (gb_fixed.h). */
    bool packed;
    int64_t magnitude; /* From histogram.sum: the sum over the rows of the gradients' magnitudes. */
} gb_histogram;

/* Open nodes of a shared tree. A step's batches follow each other, and cover them all. */
typedef struct gb_node_batch {
    size_t size;
    uint32_t first, count;
    gb_histogram *histograms; /* [node - first] */
    gb_sum root;              /* For split.search, if `first` is zero: replaces the root's sum. */
} gb_node_batch;

/* Another table, with the same cuts and on the same device, whose sums follow the trees. */
typedef struct gb_follower {
    const gb_bins *bins;
    gb_buffer *sums; /* float[outputs][its rows] */
} gb_follower;

typedef struct gb_finish_job {
    size_t size;
    /* [node]: what its rows gain if it is a leaf. Given if nodes are chosen, and only then. */
    const float *values;
    const gb_follower *followers; /* GB_OPTION_FOLLOWERS */
    uint32_t follower_count;
} gb_finish_job;

typedef struct gb_histogram_slots {
    size_t size;
    gb_status (*create_bins)(gb_device *device, const gb_bins_job *job, gb_bins **bins,
                             gb_error *error);
    void (*destroy_bins)(gb_device *device, gb_bins *bins);
    /* Bins the dense features of a host matrix as the table's rows from `first_row` on, and is done
     * with the matrix on return. It has a column for every feature, or else for only the dense
     * ones. Calls come in the order of the rows and cover each once, unless no feature is dense. */
    gb_status (*bin)(gb_device *device, gb_bins *bins, uint32_t first_row, const gb_matrix *matrix,
                     int32_t threads, gb_error *error);
    /* Optional: GB_BINS_LISTED. Takes in the entries of the job's listing, which until now had only
     * its usual bins. Called once if there is a listing, after the last call of `bin`. */
    gb_status (*list)(gb_device *device, gb_bins *bins, gb_error *error);
    /* Writes the bins of `rows` rows to numbers[row][dense feature]. */
    gb_status (*read_bins)(gb_device *device, const gb_bins *bins, uint32_t first_row,
                           uint32_t rows, uint32_t *numbers, gb_error *error);

    gb_status (*create_grower)(gb_device *device, const gb_grower_job *job, gb_grower **grower,
                               gb_error *error);
    void (*destroy_grower)(gb_grower *grower);
    /* Chooses the scale and rounds the derivatives (gb_fixed.h). The table becomes gb_split_root,
     * which holds every row and whose sum is known by the end of the first build. */
    gb_status (*start)(gb_grower *grower, const gb_tree_job *job, gb_error *error);
    /* Sums the derivatives of each open node's rows by feature and bin. */
    gb_status (*build)(gb_grower *grower, const gb_step *step, gb_error *error);
    /* Appends two children (gb_split_child) for each chosen node, or else each open node that has a
     * split, in the order of the table, and divides its rows between them. The children are now the
     * open nodes. */
    gb_status (*partition)(gb_grower *grower, const gb_step *step, gb_error *error);

    /* Optional: GB_OPTION_WORKERS. Writes the histograms of this worker's own rows, which may be
     * none, and returns when they are there. */
    gb_status (*sum)(gb_grower *grower, const gb_step *step, const gb_node_batch *batch,
                     gb_error *error);
} gb_histogram_slots;

/* ---- Split ---------------------------------------------------------------------------------- */

typedef struct gb_split_slots {
    size_t size;
    /* Gives each open node the best split of the features that gb_feature_is_eligible admits, put
     * through gb_split_settle. A numeric feature offers every bin from 1 to gb_split_consider
     * (gb_split.h); gb_category.h says what a categorical one offers. */
    gb_status (*find)(gb_grower *grower, const gb_step *step, gb_error *error);
    /* Shows the table as it stands, until the next call on this grower. */
    gb_status (*read)(gb_grower *grower, gb_growth *growth, gb_error *error);
    /* Adds to each row's sum the value of its leaf, and passes the table to the sink. That
     * may wait for a later call on this grower, but trees arrive in order, on the calling thread.
     */
    gb_status (*finish)(gb_grower *grower, const gb_finish_job *job, gb_error *error);
    /* Passes every finished tree that is still waiting to the sink. */
    gb_status (*flush)(gb_grower *grower, gb_error *error);
    /* Optional: GB_OPTION_WORKERS. As `find`, in the given histograms, which it is done with on
     * return. Only a node that fails gb_may_split is passed over. */
    gb_status (*search)(gb_grower *grower, const gb_step *step, const gb_node_batch *batch,
                        gb_error *error);
} gb_split_slots;

/* ---- Prediction and SHAP: each optional ----------------------------------------------------- */

/* Tables that the core derives from a forest for fast kernels (gb_plan.h, gb_method.h). They may
 * change in any release, so they are NULL unless gb_plugin.plan_revision asks for them. */
typedef struct gb_plan gb_plan;
typedef struct gb_shap_plan gb_shap_plan;
typedef struct gb_method_plan gb_method_plan;

typedef struct gb_predictor gb_predictor;
typedef struct gb_explainer gb_explainer;

/* A plugin's preparation for one of the other ways to explain a forest. */
typedef struct gb_method gb_method;

/* The forest, the background and all that the plan points to outlive the method. */
typedef struct gb_method_job {
    size_t size;
    uint64_t option; /* The one of GB_EXPLAINING_OPTIONS whose slot the method is for. */
    const gb_forest *forest;
    const gb_method_plan *plan;
    /* GB_OPTION_BACKGROUND. The rows are on the host, dense, in float64; only NaN is missing. A
     * probability under the identity link comes as a margin. */
    const gb_matrix *background;
    gb_quantity quantity;
} gb_method_job;

/* The matrix has at least one row, and a column for each feature. It is in the host's memory or,
 * given GB_OPTION_DEVICE_MATRIX, on this device; the result goes to the same space. */
typedef struct gb_rows_job {
    size_t size;
    int32_t threads;
    const gb_matrix *matrix;
    uint32_t first_tree, end_tree; /* The trees that count; there may be none. */
} gb_rows_job;

typedef struct gb_predict_slots {
    size_t size;
    /* The forest and the plan outlive the predictor. */
    gb_status (*create)(gb_device *device, const gb_forest *forest, const gb_plan *plan,
                        gb_predictor **predictor, gb_error *error);
    void (*destroy)(gb_predictor *predictor);
    /* Writes each row's margins (see gb_forest), through gb_link_apply (gb_link.h), to
     * predictions[row][output], and returns when they are there. */
    gb_status (*run)(gb_predictor *predictor, const gb_rows_job *job, gb_link link,
                     double *predictions, gb_error *error);
    /* Optional: GB_OPTION_LEAVES. Writes the `set` of each leaf that is reached to
     * leaves[row][tree - first_tree], and returns when they are there. There is at least one tree.
     */
    gb_status (*leaves)(gb_predictor *predictor, const gb_rows_job *job, uint32_t *leaves,
                        gb_error *error);
} gb_predict_slots;

typedef struct gb_shap_slots {
    size_t size;
    /* The forest and the plans outlive the explainer. */
    gb_status (*create)(gb_device *device, const gb_forest *forest, const gb_plan *plan,
                        const gb_shap_plan *shap_plan, gb_explainer **explainer, gb_error *error);
    void (*destroy)(gb_explainer *explainer);
    /* Writes path-dependent SHAP values to values[row][feature][output], and returns when they are
     * there. A feature that is not known divides a row between a node's children by gb_left_share
     * (gb_route.h). The values repeat exactly for the same matrix, and differ from exact ones by at
     * most 1e-5 of the largest value, or 1e-6 of the largest leaf if that is more. */
    gb_status (*run)(gb_explainer *explainer, const gb_rows_job *job, float *values,
                     gb_error *error);

    /* Optional, but needed by each of the three after them, which are given only a method that was
     * made for them and otherwise behave as `run` does. */
    gb_status (*create_method)(gb_device *device, const gb_method_job *job, gb_method **method,
                               gb_error *error);
    void (*destroy_method)(gb_method *method);
    /* Optional: GB_OPTION_APPROXIMATE. Credits the feature of each split on a row's paths with the
     * change in the expected leaf from there to the child that the row takes. */
    gb_status (*approximate)(gb_method *method, const gb_rows_job *job, float *values,
                             gb_error *error);
    /* Optional: GB_OPTION_INTERACTIONS. Writes values[row][feature][feature][output]: half of each
     * pair's Shapley interaction index, and on the diagonal what remains of the SHAP value. */
    gb_status (*interactions)(gb_method *method, const gb_rows_job *job, float *values,
                              gb_error *error);
    /* Optional: GB_OPTION_BACKGROUND. Writes the values that gb_background.h defines. Every job of
     * one method has the same trees. `labels` is in host memory, with one for each row, or NULL
     * unless a loss is explained. */
    gb_status (*interventional)(gb_method *method, const gb_rows_job *job, const double *labels,
                                float *values, gb_error *error);
} gb_shap_slots;

/* ---- Resident tables: GB_OPTION_RESIDENT -----------------------------------------------------
 *
 * The core cannot read a matrix in the plugin's own `space`, so these do for it what it does itself
 * on the host. Each takes such a matrix, dense or sparse (gb_sparse.h) and with at least one row,
 * waits for its stream, and is done with it on return. Other pointers are to the host's memory.
 *
 * A plugin with this group has GB_OPTION_DEVICE_MATRIX too, and each of its buffers is the address
 * of that buffer's memory in its space. */

/* Some rows of a matrix. */
typedef struct gb_selection {
    const uint32_t *rows; /* Rising. */
    uint32_t count;       /* At least one. */
} gb_selection;

typedef struct gb_cut_job {
    size_t size;
    int32_t threads;
    const gb_matrix *matrix; /* It may also be a dense one in the host's memory. */
    gb_selection sample;
    double missing; /* As in gb_forest. */
    uint32_t bins;  /* The most for a feature, without the missing one. */
} gb_cut_job;

/* What the sample shows of one feature; see gb_quantiles.h. */
typedef struct gb_profile {
    uint64_t first_cut;
    uint32_t cut_count;
    float other_share;
    double usual;
} gb_profile;

typedef struct gb_resident_slots {
    size_t size;
    /* Gives the first row that is wrong, or -1. Without `categories` that is one of a sparse matrix
     * that fails gb_row_is_sound; no other call is given such a matrix. With them, a count for each
     * column and zero for a numeric one, it is one with a value that fails gb_is_category. */
    gb_status (*check)(gb_device *device, const gb_matrix *matrix, const uint32_t *categories,
                       double missing, int64_t *row, gb_error *error);
    /* Writes a sparse matrix to values[row][column], in its own type, with `absent` in the gaps. No
     * operation on the buffer is pending. */
    gb_status (*spread)(gb_device *device, const gb_matrix *matrix, double absent,
                        gb_buffer *values, gb_error *error);

    /* The rest are needed only with the histogram group. */

    /* Chooses every feature's cuts (gb_quantiles.h) and writes its profile. `*cuts` holds them all,
     * with the features in any order, and comes from gb_host.allocate. */
    gb_status (*cut)(gb_device *device, const gb_cut_job *job, gb_profile *profiles, double **cuts,
                     gb_error *error);
    /* Takes the place of histogram.bin for all of a table's rows, even if no feature is dense, and
     * has a column for every feature. It lists too: the core's listing never has more than its
     * usual bins, and histogram.list completes the plugin's own. */
    gb_status (*bin)(gb_device *device, gb_bins *bins, uint32_t first_row, const gb_matrix *matrix,
                     gb_error *error);
    /* Makes `copy` a host matrix of some rows, dense by rows or sparse as `matrix` is, with arrays
     * from gb_host.allocate. It serves for a sample that is merged with others, and for errors. */
    gb_status (*fetch)(gb_device *device, const gb_matrix *matrix, const gb_selection *selection,
                       gb_matrix *copy, gb_error *error);
} gb_resident_slots;

/* ---- The table ------------------------------------------------------------------------------ */

enum {
    GB_OPTION_CATEGORICAL = 1 << 0,     /* Forests with GB_NODE_CATEGORICAL. */
    GB_OPTION_ZERO_IS_MISSING = 1 << 1, /* Forests with GB_NODE_ZERO_IS_MISSING. */
    GB_OPTION_DEVICE_MATRIX = 1 << 2,   /* Matrices in the plugin's own `space`. */
    /* The optional slots of prediction and SHAP. */
    GB_OPTION_LEAVES = 1 << 3,
    GB_OPTION_APPROXIMATE = 1 << 4,
    GB_OPTION_INTERACTIONS = 1 << 5,
    GB_OPTION_BACKGROUND = 1 << 6,
    GB_EXPLAINING_OPTIONS = 7 << 4,
    GB_OPTION_RESIDENT = 1 << 7, /* The resident group. */
    /* For training; see gb_rules, gb_grower_job and gb_finish_job. */
    GB_OPTION_SAMPLING = 1 << 8,
    GB_OPTION_CONSTRAINTS = 1 << 9,
    GB_OPTION_CATEGORICAL_SPLITS = 1 << 10,
    GB_OPTION_CHOSEN_NODES = 1 << 11,
    GB_OPTION_FOLLOWERS = 1 << 12,
    GB_OPTION_WORKERS = 1 << 13,
    GB_TRAINING_OPTIONS = 63 << 8,
};

enum {
    GB_BINS_DENSE_8 = 1 << 0, /* Up to 256 bins a feature, from histogram.bin. */
    GB_BINS_LISTED = 1 << 1,  /* gb_listing */
    /* Up to GB_MOST_DENSE_BINS, for features that are not categorical. */
    GB_BINS_DENSE_16 = 1 << 2,
};

enum { GB_MOST_DENSE_BINS = 2048 };

/* The first three fields keep their place in every major version. */
typedef struct gb_plugin {
    size_t size;
    uint32_t abi_major, abi_minor;
    uint32_t arithmetic_revision;
    /* GB_PLAN_REVISION (gb_plan.h) to be given the plans. The plugin then predicts and explains
     * only for a host with the same. Zero to work from the forest alone, for any host. */
    uint32_t plan_revision;

    /* Automatic selection takes the highest priority that can do a job and is worth it. The
     * built-in backends have 0 (reference), 100 (OpenMP) and 200 (GPUs). */
    int32_t priority;
    /* A job is worth it if the CPU would need longer than this: */
    double start_seconds; /* ...before the first device is open, */
    double call_seconds;  /* ...and afterwards, for each prediction, explanation or tree. */
    int32_t space;        /* Of the device's memory, as in gb_matrix. */
    /* Set by built-in backends that have been verified on their hardware. All others must pass a
     * known-answer test before automatic use. */
    bool proven;

    uint64_t objectives;  /* Bit n for the gb_objective n. */
    uint64_t metrics;     /* Bit n for the gb_metric n. */
    uint64_t links;       /* Bit n for the gb_link n. */
    uint64_t options;     /* GB_OPTION_* */
    uint64_t bin_layouts; /* GB_BINS_* */

    /* Given GB_BINS_LISTED, a feature is listed if less than this part of its rows lies outside its
     * usual bin; but only if that makes at least so many, or another has to be listed anyway. */
    double listed_share;
    uint32_t fewest_listed;

    /* A group is NULL, or valid for the life of the process with every slot filled that is not
     * marked optional. */
    const gb_device_slots *device;
    const gb_memory_slots *memory;
    const gb_objective_slots *objective;
    const gb_histogram_slots *histogram;
    const gb_split_slots *split;
    const gb_predict_slots *predict;
    const gb_shap_slots *shap;
    const gb_resident_slots *resident;
} gb_plugin;

#define GB_PLUGIN_EXPORT __attribute__((visibility("default")))

/* Called once. Writes no more than `table->size` bytes of the zeroed table, which
 * gb_plugin_publish (gb_support.h) sees to. It must be quick and leave drivers alone, because it is
 * also called for jobs that end up on another backend. */
GB_PLUGIN_EXPORT gb_status gb_plugin_entry(const gb_host *host, gb_plugin *table, gb_error *error);

#ifdef __cplusplus
}
#endif

#endif
