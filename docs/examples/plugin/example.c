/* A complete backend that predicts on the CPU, and leaves training and explaining to others. */
#include <gb_host_memory.h>
#include <gb_objective.h>
#include <gb_route.h>

const gb_host *gb_plugin_host;

/* ---- The device ----------------------------------------------------------------------------- */

static gb_status describe_device(int32_t ordinal, gb_device_info *info, gb_error *error) {
    (void)ordinal, (void)error;
    snprintf(info->name, sizeof info->name, "Example processor");
    return GB_OK;
}

/* An accelerator would load its driver in `count`, and make a queue in `open`. */
static const gb_device_slots device_slots = {
    .size = sizeof device_slots,
    .count = gb_host_count,
    .describe = describe_device,
    .open = gb_host_open,
    .close = gb_host_close,
    .synchronize = gb_host_synchronize,
};

/* ---- Prediction ----------------------------------------------------------------------------- */

/* Many threads run one predictor at once, so it never changes after it is made. An accelerator
 * would keep its own copy of the trees here. */
struct gb_predictor {
    const gb_forest *forest;
};

static gb_status create_predictor(gb_device *device, const gb_forest *forest, const gb_plan *plan,
                                  gb_predictor **predictor, gb_error *error) {
    (void)device, (void)plan;
    gb_predictor *const made = gb_plugin_host->allocate(1, sizeof *made);
    if (!made) return GB_OUT_OF_MEMORY(error);
    made->forest = forest;
    *predictor = made;
    return GB_OK;
}

static void destroy_predictor(gb_predictor *predictor) {
    gb_plugin_host->release(predictor);
}

static float leaf_value(const gb_forest *forest, const gb_tree *tree, const gb_matrix *matrix,
                        int64_t row) {
    const double marker = gb_missing_marker(forest->missing, matrix->type);
    const gb_node *const root = forest->nodes + tree->first;
    const gb_node *node = root;
    while (node->feature != GB_LEAF) {
        const double value = gb_matrix_at(matrix, row, node->feature, marker);
        node = root + node->left + !gb_node_goes_left(node, forest->sets, value);
    }
    return node->value;
}

typedef struct batch {
    const gb_forest *forest;
    const gb_rows_job *job;
    gb_link link;
    double *predictions;
} batch;

/* Leaves are added in float32, in the order of their trees: any other sum has other bits. A double
 * holds a float exactly, so the row's predictions can hold the sums meanwhile. */
static void predict_row(const batch *work, int64_t row) {
    const gb_forest *const forest = work->forest;
    double *const sums = work->predictions + row * forest->outputs;
    for (uint32_t output = 0; output < forest->outputs; output++)
        sums[output] = 0;
    for (uint32_t index = work->job->first_tree; index < work->job->end_tree; index++) {
        const gb_tree *const tree = &forest->trees[index];
        const float leaf = leaf_value(forest, tree, work->job->matrix, row);
        sums[tree->output] = (float)sums[tree->output] + leaf;
    }
    for (uint32_t output = 0; output < forest->outputs; output++)
        sums[output] = gb_margin(forest->intercepts[output], (float)sums[output]);
    gb_link_apply(work->link, sums, forest->outputs);
}

enum { BLOCK_ROWS = 256 };

static void predict_block(void *context, int64_t block, int32_t worker) {
    (void)worker;
    const batch *const work = context;
    const int64_t end = GB_MIN((block + 1) * BLOCK_ROWS, work->job->matrix->rows);
    for (int64_t row = block * BLOCK_ROWS; row < end; row++)
        predict_row(work, row);
}

static gb_status predict(gb_predictor *predictor, const gb_rows_job *job, gb_link link,
                         double *predictions, gb_error *error) {
    (void)error;
    batch work = {predictor->forest, job, link, predictions};
    const int64_t blocks = GB_DIVIDE_UP(job->matrix->rows, BLOCK_ROWS);
    gb_plugin_host->parallel_for(job->threads, blocks, predict_block, &work);
    return GB_OK;
}

/* ---- The table ------------------------------------------------------------------------------ */

static const gb_predict_slots predict_slots = {
    .size = sizeof predict_slots,
    .create = create_predictor,
    .destroy = destroy_predictor,
    .run = predict,
};

gb_status gb_plugin_entry(const gb_host *host, gb_plugin *table, gb_error *error) {
    (void)error;
    gb_plugin_host = host;
    const gb_plugin plugin = {
        .priority = 150, /* Above the OpenMP backend, so that automatic selection takes it. */
        .space = GB_SPACE_HOST,
        .links = GB_ALL_LINKS,
        .options = GB_OPTION_CATEGORICAL | GB_OPTION_ZERO_IS_MISSING,
        .device = &device_slots,
        .memory = gb_host_memory_slots(),
        .predict = &predict_slots,
    };
    gb_plugin_publish(table, &plugin);
    return GB_OK;
}
