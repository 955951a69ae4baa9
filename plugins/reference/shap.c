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
 * weights that the features after j put on them, so that every term is a product of positives. */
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
    double *values;  /* [feature][output] */
} walk;

static double *means_before(const walk *self, size_t j) {
    return self->means + j * (j + 1) / 2;
}

static void credit_leaf(const walk *self, uint32_t length, double value) {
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
        self->values[(size_t)path[j].feature * self->forest->outputs + self->tree->output] +=
            value * (path[j].known - path[j].unknown) * mean;
        for (uint32_t k = 0; k < j; k++)
            weights[k] = (path[j].unknown * weights[k] * (j - k) +
                          path[j].known * weights[k + 1] * (k + 1)) /
                         j;
    }
}

/* `length` is the number of distinct features above `node`. */
static void visit(const walk *self, const gb_node *node, uint32_t length) {
    if (node->feature == GB_LEAF) {
        credit_leaf(self, length, node->value);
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

static void explain_rows(walk *self, const gb_rows_job *job, float *values) {
    const gb_forest *const forest = self->forest;
    const size_t width = (size_t)forest->features * forest->outputs;
    for (self->row = 0; self->row < job->matrix->rows; self->row++) {
        memset(self->values, 0, width * sizeof *self->values);
        for (uint32_t i = job->first_tree; i < job->end_tree; i++) {
            self->tree = &forest->trees[i];
            visit(self, forest->nodes + self->tree->first, 0);
        }
        for (size_t i = 0; i < width; i++)
            *values++ = (float)self->values[i];
    }
}

static gb_status run(gb_explainer *explainer, const gb_rows_job *job, float *values,
                     gb_error *error) {
    const gb_forest *const forest = (const gb_forest *)explainer;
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
        .values = host->allocate((size_t)forest->features * forest->outputs, sizeof(double)),
    };
    const bool ready = self.path && self.means && self.weights && self.values;
    if (ready) explain_rows(&self, job, values);
    host->release(self.path);
    host->release(self.means);
    host->release(self.weights);
    host->release(self.values);
    return ready ? GB_OK : GB_OUT_OF_MEMORY(error);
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

const gb_shap_slots shap_slots = {sizeof shap_slots, create, destroy, run};
