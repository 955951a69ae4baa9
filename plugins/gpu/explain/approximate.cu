/* Approximate values. A thread finds its row's leaf in each tree, and follows the trail back. */
#include "explain/tile.h"

struct approximation {
    shap_job shap;
    gb_forest forest;
    const uint32_t *origins;
    const gb_trail *trails;
    double *sums; /* [feature][output][row], zeros at first */
};

GPU_KERNEL(THREADS) void follow_trails(approximation job) {
    const size_t row = tile_row(job.shap), rows = job.shap.matrix.rows;
    if (row >= rows) return;
    const size_t outputs = job.forest.outputs, row_size = job.forest.features * outputs;
    for (uint32_t index = job.shap.first_tree; index < job.shap.end_tree; index++) {
        const gb_tree *const tree = &job.forest.trees[index];
        const gb_node *const leaf =
            gb_leaf_reached(&job.forest, tree, &job.shap.matrix, (int64_t)row, job.shap.marker);
        for (uint32_t hop = job.origins[leaf - job.forest.nodes]; hop != tree->first;) {
            const gb_trail *const trail = &job.trails[hop];
            job.sums[(trail->feature * outputs + tree->output) * rows + row] += trail->change;
            hop = trail->parent;
        }
    }
    for (size_t index = 0; index < row_size; index++)
        job.shap.values[row * row_size + index] = (float)job.sums[index * rows + row];
}

static size_t row_size_of(const gb_method *method) {
    return (size_t)method->forest.features * method->forest.outputs;
}

static gb_status approximate_chunk(const void *context, const method_chunk *chunk,
                                   gb_error *error) {
    const gb_method *const method = (const gb_method *)context;
    approximation job = {chunk->shap, method->forest, method->origins, method->trails,
                         (double *)chunk->row_scratch};
    job.shap.parts = 1;
    GB_TRY(gpu_clear(chunk->queue, job.sums,
                     job.shap.matrix.rows * row_size_of(method) * sizeof *job.sums, error));
    return gpu_launch(chunk->queue, follow_trails, tile_shape(job.shap, 0), job, error);
}

gb_status approximate_run(gb_method *method, const gb_rows_job *job, float *values,
                          gb_error *error) {
    const size_t row_size = row_size_of(method);
    return method_for_chunks(method, job, {row_size * sizeof(float), row_size * sizeof(double), 0},
                             approximate_chunk, method, values, error);
}
