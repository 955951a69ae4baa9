/* TreeSHAP (Lundberg, Erion and Lee, 2018) in float64, a leaf at a time.
 *
 * Of the d distinct features on the way to a leaf, feature i lets through the part z[i] of the
 * cover when it is unknown, and o[i], one or zero, when it is known. The leaf gives feature j
 *
 *     value (o[j] - z[j]) * the mean over k < d of the mean, over sets of k other features that
 *                           are known, of what those d - 1 features let through.
 *
 * The paper extends these means by each feature and then unwinds one at a time, which divides and
 * loses all accuracy on long paths. Here the means over the features before j are combined with the
 * weights that the features after j put on them, so that every term is a product of positives.
 *
 * Half the difference that knowing feature i makes to the value of j is their interaction value. */
#include "gb_route.h"
#include "reference.h"

typedef struct path_feature {
    int32_t feature;
    double unknown, known;
} path_feature;

typedef struct walk {
    const gb_forest *forest;
    const gb_matrix *matrix;
    int64_t row;
    const gb_tree *tree;
    path_feature *path;
    double *means;   /* Row j, of j + 1 entries, is for the features before j. */
    double *weights; /* [k] */
    double *values;  /* [feature][output], or for interactions [feature][feature][output] */
    bool interactions;
} walk;

static double *means_before(const walk *self, size_t j) {
    return self->means + j * (j + 1) / 2;
}

/* Adds to values[feature * stride], for the tree's output. */
static void credit_leaf(const walk *self, uint32_t length, double value, double *values,
                        size_t stride) {
    const path_feature *const path = self->path;
    self->means[0] = 1;
    for (uint32_t j = 1; j < length; j++) {
        const double *const fewer = means_before(self, j - 1);
        for (uint32_t k = 0; k <= j; k++)
            means_before(self, j)[k] = ((k < j ? path[j - 1].unknown * fewer[k] * (j - k) : 0) +
                                        (k > 0 ? path[j - 1].known * fewer[k - 1] * k : 0)) /
                                       j;
    }
    double *const weights = self->weights;
    for (uint32_t k = 0; k < length; k++)
        weights[k] = 1.0 / length;
    for (uint32_t j = length; j-- > 0;) {
        double mean = 0;
        for (uint32_t k = 0; k <= j; k++)
            mean += means_before(self, j)[k] * weights[k];
        values[path[j].feature * stride + self->tree->output] +=
            value * (path[j].known - path[j].unknown) * mean;
        for (uint32_t k = 0; k < j; k++)
            weights[k] = (path[j].unknown * weights[k] * (j - k) +
                          path[j].known * weights[k + 1] * (k + 1)) /
                         j;
    }
}

/* Each feature in turn moves to the end of the path, and is left out. */
static void credit_pairs(const walk *self, uint32_t length, double value) {
    const size_t outputs = self->forest->outputs, row_size = self->forest->features * outputs;
    path_feature *const path = self->path;
    credit_leaf(self, length, value, self->values, row_size + outputs);
    for (uint32_t i = 0; i < length; i++) {
        const path_feature given = path[i];
        const double half = value * (given.known - given.unknown) / 2;
        path[i] = path[length - 1];
        credit_leaf(self, length - 1, half, self->values + given.feature * row_size, outputs);
        credit_leaf(self, length - 1, -half, self->values, row_size + outputs);
        path[i] = given;
    }
}

/* `length` is the number of distinct features above `node`. */
static void visit(const walk *self, const gb_node *node, uint32_t length) {
    if (node->feature == GB_LEAF) {
        if (self->interactions)
            credit_pairs(self, length, node->value);
        else
            credit_leaf(self, length, node->value, self->values, self->forest->outputs);
        return;
    }
    const gb_node *const root = self->forest->nodes + self->tree->first;
    const double marker = gb_missing_marker(self->forest->missing, self->matrix->type);
    const double value = gb_matrix_at(self->matrix, self->row, node->feature, marker);
    const bool left = gb_node_goes_left(node, self->forest->sets, value);
    const double share = gb_left_share(root, node);

    path_feature *entry = self->path;
    while (entry < self->path + length && entry->feature != node->feature)
        entry++;
    if (entry == self->path + length) {
        *entry = (path_feature){node->feature, 1, 1};
        length++;
    }
    const path_feature before = *entry;
    *entry = (path_feature){node->feature, before.unknown * share, before.known * left};
    visit(self, root + node->left, length);
    *entry = (path_feature){node->feature, before.unknown * (1 - share), before.known * !left};
    visit(self, root + node->left + 1, length);
    *entry = before;
}

static void explain_rows(walk *self, const gb_rows_job *job, size_t width, float *values) {
    const gb_forest *const forest = self->forest;
    for (self->row = 0; self->row < job->matrix->rows; self->row++) {
        for (uint32_t i = job->first_tree; i < job->end_tree; i++) {
            self->tree = &forest->trees[i];
            visit(self, forest->nodes + self->tree->first, 0);
        }
        values = sums_deliver(self->values, width, values);
    }
}

static gb_status explain(const gb_forest *forest, bool interactions, const gb_rows_job *job,
                         float *values, gb_error *error) {
    const size_t width =
        (size_t)forest->features * forest->outputs * (interactions ? forest->features : 1);
    size_t longest = 1;
    for (uint32_t i = job->first_tree; i < job->end_tree; i++)
        longest = GB_MAX(longest, GB_MIN(forest->trees[i].depth, forest->features));

    const gb_host *const host = gb_plugin_host;
    walk self = {
        .forest = forest,
        .matrix = job->matrix,
        .path = host->allocate(longest, sizeof(path_feature)),
        .means = host->allocate(longest * (longest + 1) / 2, sizeof(double)),
        .weights = host->allocate(longest, sizeof(double)),
        .values = host->allocate(width, sizeof(double)),
        .interactions = interactions,
    };
    const bool ready = self.path && self.means && self.weights && self.values;
    if (ready) explain_rows(&self, job, width, values);
    host->release(self.path);
    host->release(self.means);
    host->release(self.weights);
    host->release(self.values);
    return ready ? GB_OK : GB_OUT_OF_MEMORY(error);
}

static gb_status run(gb_explainer *explainer, const gb_rows_job *job, float *values,
                     gb_error *error) {
    return explain((const gb_forest *)explainer, false, job, values, error);
}

static gb_status run_interactions(gb_method *method, const gb_rows_job *job, float *values,
                                  gb_error *error) {
    return explain(method->forest, true, job, values, error);
}

/* There is nothing to prepare, so an explainer is the forest itself. */
static gb_status create(gb_device *device, const gb_forest *forest, const gb_plan *plan,
                        const gb_shap_plan *shap_plan, gb_explainer **explainer, gb_error *error) {
    (void)device, (void)plan, (void)shap_plan, (void)error;
    *explainer = (gb_explainer *)forest;
    return GB_OK;
}

static void destroy(gb_explainer *explainer) {
    (void)explainer;
}

static gb_status create_method(gb_device *device, const gb_method_job *job, gb_method **method,
                               gb_error *error) {
    (void)device;
    gb_method *const made = gb_plugin_host->allocate(1, sizeof *made);
    if (!made) return GB_OUT_OF_MEMORY(error);
    *made = (gb_method){job->forest, job->background, job->quantity};
    *method = made;
    return GB_OK;
}

static void destroy_method(gb_method *method) {
    gb_plugin_host->release(method);
}

const gb_shap_slots shap_slots = {
    .size = sizeof shap_slots,
    .create = create,
    .destroy = destroy,
    .run = run,
    .create_method = create_method,
    .destroy_method = destroy_method,
    .approximate = approximate_run,
    .interactions = run_interactions,
    .interventional = interventional_run,
};
