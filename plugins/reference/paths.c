/* The methods that follow a row's own paths: leaf indices, and Saabas's approximate values. */
#include "reference.h"

gb_status leaves_run(gb_predictor *predictor, const gb_rows_job *job, uint32_t *leaves,
                     gb_error *error) {
    (void)error;
    const gb_forest *const forest = (const gb_forest *)predictor;
    const double marker = gb_missing_marker(forest->missing, job->matrix->type);
    for (int64_t row = 0; row < job->matrix->rows; row++)
        for (uint32_t i = job->first_tree; i < job->end_tree; i++)
            *leaves++ = gb_leaf_reached(forest, &forest->trees[i], job->matrix, row, marker)->set;
    return GB_OK;
}

/* Writes the expected leaf of each node of a tree. Children come after their parents. */
static void find_means(const gb_node *root, uint32_t count, double *means) {
    for (uint32_t i = count; i-- > 0;) {
        means[i] = root[i].value;
        if (root[i].feature == GB_LEAF) continue;
        const double share = gb_left_share(root, &root[i]);
        means[i] = share * means[root[i].left] + (1 - share) * means[root[i].left + 1];
    }
}

static void credit_path(const gb_forest *forest, const gb_tree *tree, const double *means,
                        const gb_matrix *matrix, int64_t row, double *sums) {
    const double marker = gb_missing_marker(forest->missing, matrix->type);
    const gb_node *const root = forest->nodes + tree->first;
    for (uint32_t at = 0, next; root[at].feature != GB_LEAF; at = next) {
        const double value = gb_matrix_at(matrix, row, root[at].feature, marker);
        next = root[at].left + !gb_node_goes_left(&root[at], forest->sets, value);
        sums[(size_t)root[at].feature * forest->outputs + tree->output] += means[next] - means[at];
    }
}

gb_status approximate_run(gb_method *method, const gb_rows_job *job, float *values,
                          gb_error *error) {
    const gb_forest *const forest = method->forest;
    const gb_tree *const first = forest->trees + job->first_tree;
    const gb_tree *const end = forest->trees + job->end_tree;
    const size_t width = (size_t)forest->features * forest->outputs;
    double *const sums = gb_plugin_host->allocate(width + forest->node_count, sizeof *sums);
    if (!sums) return GB_OUT_OF_MEMORY(error);
    double *const means = sums + width;
    for (const gb_tree *tree = first; tree < end; tree++)
        find_means(forest->nodes + tree->first, tree->count, means + tree->first);

    for (int64_t row = 0; row < job->matrix->rows; row++) {
        for (const gb_tree *tree = first; tree < end; tree++)
            credit_path(forest, tree, means + tree->first, job->matrix, row, sums);
        values = sums_deliver(sums, width, values);
    }
    gb_plugin_host->release(sums);
    return GB_OK;
}
