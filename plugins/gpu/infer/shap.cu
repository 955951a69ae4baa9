/* The SHAP group: the tables on the device, and the division of a call's work. */
#include "explain/method.h"
#include "infer/explainer.h"
#include "runtime/pipeline.h"
#include "slots.h"

enum {
    BLOCKS_PER_PROCESSOR =
        32, /* Several times what runs at once, so that the last wave is short. */
    LEAST_PART_VISITS = 256,
    CHUNK_BYTES = 32 << 20, /* About what the pipeline allows, for estimating a chunk's tiles. */
    SPILL_BYTES = 24 << 20, /* The most that a chunk's frames take, unless one block's are more. */
};

struct shap_call {
    const gb_explainer *explainer;
    const gb_rows_job *job;
    uint32_t parts;
    float scale;
};

/* ---- Running -------------------------------------------------------------------------------- */

/* The scratch of one tile. */
struct tile_bytes {
    size_t lefts, totals, frames_per_part;
};

static tile_bytes measure_tile(const shap_tables *tables) {
    return {tables->test_count * sizeof(tile_bits),
            (size_t)tables->outputs * tables->shap.slot_count * SHAP_TILE_ROWS * sizeof(uint64_t),
            shap_spilled_rungs(tables) * sizeof(tile_frames)};
}

static size_t result_bytes(const shap_tables *tables) {
    return (size_t)tables->features * tables->outputs * sizeof(float);
}

static gb_status explain_chunk(void *context, const gpu_chunk *chunk, gb_error *error) {
    const shap_call *const call = (const shap_call *)context;
    const shap_tables *const tables = &call->explainer->tables;
    if (tables->shap.slot_count < tables->features)
        GB_TRY(gpu_clear(chunk->queue, chunk->results, chunk->matrix.rows * result_bytes(tables),
                         error));
    if (tables->shap.slot_count == 0) return GB_OK;

    const uint32_t tiles = (uint32_t)GB_DIVIDE_UP(chunk->matrix.rows, SHAP_TILE_ROWS);
    const tile_bytes each = measure_tile(tables);
    char *const totals = (char *)chunk->scratch, *const lefts = totals + tiles * each.totals;
    const shap_job job = {*tables,
                          chunk->matrix,
                          gb_missing_marker(call->explainer->forest->missing, chunk->matrix.type),
                          call->job->first_tree,
                          call->job->end_tree,
                          tiles,
                          call->parts,
                          call->scale,
                          (tile_bits *)lefts,
                          (uint64_t *)totals,
                          (tile_frames *)(lefts + tiles * each.lefts),
                          (float *)chunk->results};
    GB_TRY(gpu_clear(chunk->queue, totals, tiles * each.totals, error));
    return shap_launch(chunk->queue, &job, error);
}

float explainer_scale(const gb_explainer *self, const gb_rows_job *job) {
    double largest = 0;
    for (uint32_t output = 0; output < self->forest->outputs; output++) {
        const gb_ranks ranks = gb_plan_ranks(self->plan, output, job->first_tree, job->end_tree);
        double bound = 0;
        for (uint32_t rank = ranks.first; rank < ranks.end; rank++)
            bound += self->bounds[rank];
        largest = GB_MAX(largest, bound);
    }
    int exponent;
    (void)frexp(largest, &exponent);
    return ldexpf(1, GB_MIN(62 - exponent, FLT_MAX_EXP - 1));
}

/* Parts divide all the trees, so those of a short range need more of them. */
static uint32_t choose_parts(const gb_explainer *self, const gb_rows_job *job) {
    const uint64_t trees = self->forest->tree_count;
    const tile_bytes each = measure_tile(&self->tables);
    const uint64_t fitting = CHUNK_BYTES / (each.lefts + each.totals + 1) + 1;
    const uint64_t tiles =
        GB_MIN(fitting, (uint64_t)GB_DIVIDE_UP(job->matrix->rows, SHAP_TILE_ROWS));
    const uint64_t blocks = (uint64_t)BLOCKS_PER_PROCESSOR * self->copies.device->processors;
    uint64_t parts =
        GB_DIVIDE_UP(blocks, tiles) * trees / GB_MAX(job->end_tree - job->first_tree, 1);
    parts = GB_MIN(parts, GB_MIN(trees, blocks));
    parts = GB_MIN(parts, self->shap_plan->trees[trees].first_visit / LEAST_PART_VISITS);
    parts = GB_MIN(parts, SPILL_BYTES / (each.frames_per_part + 1));
    return (uint32_t)GB_MAX(parts, 1);
}

static gb_status run(gb_explainer *explainer, const gb_rows_job *job, float *values,
                     gb_error *error) {
    shap_call call = {explainer, job, choose_parts(explainer, job),
                      explainer_scale(explainer, job)};
    const tile_bytes each = measure_tile(&explainer->tables);
    gpu_pipeline pipeline = {};
    pipeline.matrix = job->matrix;
    pipeline.threads = job->threads;
    pipeline.results = values;
    pipeline.result_bytes = result_bytes(&explainer->tables);
    pipeline.scratch_bytes =
        GB_DIVIDE_UP(each.lefts + each.totals + call.parts * each.frames_per_part, SHAP_TILE_ROWS);
    pipeline.row_multiple = SHAP_TILE_ROWS;
    pipeline.busy_rows = GPU_MOST_CHUNK_ROWS;
    pipeline.task = explain_chunk;
    pipeline.context = &call;
    return gpu_pipeline_run(explainer->copies.device, &pipeline, error);
}

/* ---- Creating ------------------------------------------------------------------------------- */

/* The credits of one level of a tree add up to no more than the spread of its leaves. */
static void bound_credits(gb_explainer *self) {
    for (uint32_t rank = 0; rank < self->forest->tree_count; rank++) {
        const gb_tree *const tree = &self->forest->trees[self->plan->order[rank]];
        double lowest = DBL_MAX, highest = -DBL_MAX;
        for (uint32_t index = tree->first; index < tree->first + tree->count; index++) {
            const gb_node *const node = &self->forest->nodes[index];
            if (node->feature != GB_LEAF) continue;
            lowest = GB_MIN(lowest, node->value);
            highest = GB_MAX(highest, node->value);
        }
        self->bounds[rank] = (highest - lowest) * tree->depth;
    }
}

/* The host's copies of the tables that no plan has. */
struct derived_tables {
    gb_node *tests;
    uint32_t *earlier;
    uint32_t *latest; /* The split last seen on each rung, which is the ancestor there. */
};

static void copy_tables(gb_explainer *self, derived_tables host, gb_error *error) {
    const gb_forest *const forest = self->forest;
    const gb_shap_plan *const shap = self->shap_plan;
    const gb_shap_tree end = shap->trees[forest->tree_count];
    for (uint32_t test = 0; test < self->plan->test_count; test++)
        host.tests[test] = forest->nodes[self->plan->tests[test].node];
    for (uint32_t split = 0; split < end.first_split; split++) {
        host.earlier[split] = host.latest[shap->splits[split].earlier / 2];
        host.latest[shap->splits[split].rung] = split;
    }

    device_tables *const copies = &self->copies;
    shap_tables *const tables = &self->tables;
    tables->features = forest->features;
    tables->outputs = forest->outputs;
    tables->tree_count = forest->tree_count;
    tables->test_count = self->plan->test_count;
    tables->plan = tables_copy_order(copies, forest, self->plan, error);
    tables->shap.rungs = shap->rungs;
    tables->shap.slot_count = shap->slot_count;
    tables->shap.trees = tables_copy(copies, shap->trees, (size_t)forest->tree_count + 1, error);
    tables->shap.splits = tables_copy(copies, shap->splits, end.first_split, error);
    tables->shap.visits = tables_copy(copies, shap->visits, end.first_visit, error);
    tables->shap.features = tables_copy(copies, shap->features, shap->slot_count, error);
    tables->shap.passes = tables_copy(copies, shap->passes, shap->pass_count, error);
    tables->tests = tables_copy(copies, host.tests, tables->test_count, error);
    tables->sets = tables_copy(copies, forest->sets, forest->set_words, error);
    tables->earlier = tables_copy(copies, host.earlier, end.first_split, error);
}

static gb_status prepare(gb_explainer *self, gb_error *error) {
    const auto allocate = gb_plugin_host->allocate;
    self->bounds = (double *)allocate(self->forest->tree_count, sizeof *self->bounds);
    const derived_tables host = {
        (gb_node *)allocate(self->plan->test_count, sizeof(gb_node)),
        (uint32_t *)allocate(self->forest->node_count / 2, sizeof(uint32_t)),
        (uint32_t *)allocate(self->shap_plan->rungs, sizeof(uint32_t))};
    const bool room = self->bounds && host.tests && host.earlier && host.latest;
    if (room) {
        bound_credits(self);
        copy_tables(self, host, error);
    }
    gb_plugin_host->release(host.tests);
    gb_plugin_host->release(host.earlier);
    gb_plugin_host->release(host.latest);
    return room ? self->copies.status : GB_OUT_OF_MEMORY(error);
}

static void destroy(gb_explainer *explainer) {
    tables_release(&explainer->copies);
    gb_plugin_host->release(explainer->bounds);
    gb_plugin_host->release(explainer);
}

static gb_status create(gb_device *device, const gb_forest *forest, const gb_plan *plan,
                        const gb_shap_plan *shap_plan, gb_explainer **explainer, gb_error *error) {
    gb_explainer *const self = (gb_explainer *)gb_plugin_host->allocate(1, sizeof *self);
    if (!self) return GB_OUT_OF_MEMORY(error);
    self->copies.device = device;
    self->forest = forest;
    self->plan = plan;
    self->shap_plan = shap_plan;
    const gb_status status = prepare(self, error);
    if (status == GB_OK)
        *explainer = self;
    else
        destroy(self);
    return status;
}

const gb_shap_slots *gpu_shap_slots(void) {
    static const gb_shap_slots slots = {
        sizeof slots,    create,           destroy,           run, method_create, method_destroy,
        approximate_run, interactions_run, interventional_run};
    return &slots;
}
