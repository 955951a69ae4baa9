/* Prediction. A block puts the keys of some rows in shared memory, and its threads follow hops.
 *
 * With many narrow rows, a thread has a row to itself. Rows that are few or wide get a *team* of
 * threads each, which share out the trees and hand their leaves to the first for adding in order.
 */
#include "gb_link.h"
#include "infer/tables.h"
#include "runtime/kernel.h"
#include "runtime/pipeline.h"
#include "slots.h"

enum {
    THREADS = 256,
    PATHS = 4, /* The trees that a thread walks at once, so that their loads overlap. */
    LEAF_BYTES = THREADS * PATHS * sizeof(float),
    MOST_TILE_BYTES = 32768,
    TILE_LOADS = 8, /* That each thread has under way while the tile is filled. */
    TILE_GROUP = 4, /* Neighbouring threads read so many columns of a row. */
};

struct gb_predictor {
    device_tables tables;
    gb_forest forest; /* This and the plan point to the device. */
    gb_plan plan;
    const uint32_t *leaf_indices; /* By hop. */
};

struct prediction {
    gb_forest forest;
    gb_plan plan;
    gb_matrix matrix;
    double marker;
    uint32_t first_tree, end_tree;
    gb_link link;
    uint32_t row_bits; /* A block has two to this power of rows. */
    bool tiled;        /* Whether their keys fit in shared memory. */
    double *results;
};

/* ---- Kernel. `Key` is as wide as the matrix's values. --------------------------------------- */

template <typename Key>
GPU_INLINE Key read_key(const prediction &job, int64_t row, uint32_t column) {
    const int64_t index = row * job.matrix.row_stride + column * job.matrix.column_stride;
    if constexpr (sizeof(Key) == sizeof(float)) {
        const float value = ((const float *)job.matrix.values)[index];
        const float marker = (float)job.marker == job.marker ? (float)job.marker : NAN;
        return value == marker ? ~Key{0} : gb_key_32(gb_float_bits(value));
    } else {
        const double value = ((const double *)job.matrix.values)[index];
        return value == job.marker ? ~Key{0} : gb_key_64(gb_double_bits(value));
    }
}

/* Rows past the end of the matrix repeat its last. */
GPU_INLINE int64_t row_in_block(const prediction &job, uint32_t index) {
    const int64_t row = ((int64_t)gpu_block() << job.row_bits) + index;
    return GB_MIN(row, job.matrix.rows - 1);
}

struct tile_cell {
    uint32_t row, column;
};

GPU_INLINE tile_cell cell_at(const prediction &job, uint32_t index) {
    const uint32_t group = index / TILE_GROUP;
    const uint32_t column = (group >> job.row_bits) * TILE_GROUP + index % TILE_GROUP;
    return {group & ((1U << job.row_bits) - 1), column};
}

/* The tile is by column and then row, so that the threads of a wave read from different banks
 * whichever columns they need. */
template <typename Key> GPU_INLINE void fill_tile(const prediction &job, Key *tile) {
    const uint32_t cells = GB_ROUND_UP(job.forest.features, TILE_GROUP) << job.row_bits;
    for (uint32_t first = gpu_thread(); first < cells; first += THREADS * TILE_LOADS) {
        Key keys[TILE_LOADS];
        GPU_UNROLL
        for (uint32_t load = 0; load < TILE_LOADS; load++) {
            const tile_cell cell = cell_at(job, first + load * THREADS);
            keys[load] = read_key<Key>(job, row_in_block(job, cell.row),
                                       GB_MIN(cell.column, job.forest.features - 1));
        }
        GPU_UNROLL
        for (uint32_t load = 0; load < TILE_LOADS; load++) {
            const tile_cell cell = cell_at(job, first + load * THREADS);
            if (cell.column < job.forest.features)
                tile[(cell.column << job.row_bits) + cell.row] = keys[load];
        }
    }
}

/* How far a row moves from a hop. `keys` is its first in the tile. Plain jobs are tiled and have no
 * escapes. */
template <typename Key, bool PLAIN>
GPU_INLINE uint32_t follow(const prediction &job, int64_t row, const Key *keys, uint32_t place) {
    const gb_hop hop = gpu_load_pair(&job.plan.hops[place]);
    const uint32_t question = hop.question;
    if (!PLAIN && question & GB_HOP_ESCAPE) {
        const gb_node *const node = &job.forest.nodes[hop.node];
        return gb_hop_escape(hop, node, job.forest.sets,
                             gb_matrix_at(&job.matrix, row, node->feature, job.marker));
    }
    const Key key = PLAIN || job.tiled ? keys[question / 2 * (1U << job.row_bits)]
                                       : read_key<Key>(job, row, question / 2);
    const bool negate = question & GB_HOP_NEGATE;
    if constexpr (sizeof(Key) == sizeof(float))
        return hop.jump + ((negate ? GB_KEY_32_INFINITY - key : key) < hop.limit);
    else
        return hop.jump + ((negate ? GB_KEY_64_INFINITY - key : key) < job.plan.limits[place]);
}

/* Finds the row's leaves in every `stride`th tree of `ranks`. Spare paths repeat the last tree. */
template <typename Key, bool PLAIN>
GPU_INLINE void walk(const prediction &job, int64_t row, const Key *keys, gb_ranks ranks,
                     uint32_t stride, float *leaves) {
    uint32_t places[PATHS], depth = 0;
    GPU_UNROLL
    for (uint32_t path = 0; path < PATHS; path++) {
        const uint32_t rank = GB_MIN(ranks.first + path * stride, ranks.end - 1);
        const gb_tree *const tree = &job.forest.trees[job.plan.order[rank]];
        places[path] = tree->first;
        depth = GB_MAX(depth, tree->depth);
    }
    for (uint32_t moved = 1; depth > 0 && moved; depth--) {
        moved = 0;
        GPU_UNROLL
        for (uint32_t path = 0; path < PATHS; path++) {
            const uint32_t move = follow<Key, PLAIN>(job, row, keys, places[path]);
            places[path] += move;
            moved |= move;
        }
    }
    GPU_UNROLL
    for (uint32_t path = 0; path < PATHS; path++)
        leaves[path] = job.plan.leaves[places[path]];
}

/* Adds the first `count` of a team's leaves to the sum of its first thread. */
GPU_INLINE float add_team_leaves(const prediction &job, const float *leaves, uint32_t count,
                                 float sum) {
    float *const shared = (float *)gpu_shared();
    GPU_UNROLL
    for (uint32_t path = 0; path < PATHS; path++)
        shared[path * THREADS + gpu_thread()] = leaves[path];
    gpu_barrier();
    if (gpu_thread() >> job.row_bits == 0)
        for (uint32_t tree = 0; tree < count; tree++)
            sum += shared[(tree << job.row_bits) + gpu_thread()];
    gpu_barrier();
    return sum;
}

template <typename Key, bool PLAIN>
GPU_INLINE float sum_trees(const prediction &job, int64_t row, const Key *keys, gb_ranks ranks) {
    const uint32_t team = THREADS >> job.row_bits, member = gpu_thread() >> job.row_bits;
    float sum = 0;
    for (uint32_t first = ranks.first; first < ranks.end; first += team * PATHS) {
        const uint32_t count = GB_MIN(ranks.end - first, team * PATHS);
        float leaves[PATHS] = {};
        if (member < count)
            walk<Key, PLAIN>(job, row, keys, {first + member, ranks.end}, team, leaves);
        if (team > 1) {
            sum = add_team_leaves(job, leaves, count, sum);
            continue;
        }
        GPU_UNROLL
        for (uint32_t path = 0; path < PATHS; path++)
            if (path < count) sum += leaves[path];
    }
    return sum;
}

template <typename Key, bool PLAIN> GPU_KERNEL_AT(THREADS, 4) void predict_rows(prediction job) {
    Key *const tile = (Key *)((char *)gpu_shared() + LEAF_BYTES);
    if (job.tiled) fill_tile(job, tile);
    gpu_barrier();

    const uint32_t index = gpu_thread() & ((1U << job.row_bits) - 1);
    const int64_t row = row_in_block(job, index);
    const bool writes =
        ((int64_t)gpu_block() << job.row_bits) + gpu_thread() == row && gpu_thread() == index;
    double *const margins = job.results + row * job.forest.outputs;
    for (uint32_t output = 0; output < job.forest.outputs; output++) {
        const gb_ranks ranks = gb_plan_ranks(&job.plan, output, job.first_tree, job.end_tree);
        const float sum = sum_trees<Key, PLAIN>(job, row, tile + index, ranks);
        if (writes) margins[output] = gb_margin(job.forest.intercepts[output], sum);
    }
    if (writes) gb_link_apply(job.link, margins, job.forest.outputs);
}

struct leaf_search {
    prediction walks;
    const uint32_t *leaf_indices;
    uint32_t *results;
};

/* A thread for each row and tree. */
template <typename Key> GPU_KERNEL(THREADS) void index_leaves(leaf_search search) {
    prediction &job = search.walks;
    job.tiled = false;
    const size_t trees = job.end_tree - job.first_tree;
    const size_t count = job.matrix.rows * trees, step = (size_t)gpu_blocks() * THREADS;
    for (size_t index = gpu_block() * THREADS + gpu_thread(); index < count; index += step) {
        uint32_t place = job.forest.trees[job.first_tree + index % trees].first;
        for (uint32_t move = 1; move > 0; place += move)
            move = follow<Key, false>(job, (int64_t)(index / trees), NULL, place);
        search.results[index] = search.leaf_indices[place];
    }
}

/* ---- Slots ---------------------------------------------------------------------------------- */

struct predict_call {
    const gb_predictor *predictor;
    const gb_rows_job *job;
    gb_link link;
};

/* Teams grow until the tile fits, and further while the device has room and there are trees. */
static uint32_t choose_row_bits(const predict_call *call, int64_t rows, size_t tile_row_bytes) {
    const gb_predictor *const self = call->predictor;
    const uint32_t trees = (call->job->end_tree - call->job->first_tree) / self->forest.outputs;
    uint32_t bits = __builtin_ctz(THREADS);
    while (bits > 0 && (tile_row_bytes << bits > MOST_TILE_BYTES ||
                        (rows >> bits < 4 * self->tables.device->processors &&
                         (THREADS >> bits) * PATHS < (int64_t)trees)))
        bits--;
    return bits;
}

static prediction prediction_of(const predict_call *call, const gpu_chunk *chunk) {
    const gb_predictor *const self = call->predictor;
    return {self->forest,
            self->plan,
            chunk->matrix,
            gb_missing_marker(self->forest.missing, chunk->matrix.type),
            call->job->first_tree,
            call->job->end_tree,
            call->link};
}

static gb_status predict_chunk(void *context, const gpu_chunk *chunk, gb_error *error) {
    const predict_call *const call = (const predict_call *)context;
    const gb_predictor *const self = call->predictor;
    const bool wide = chunk->matrix.type == GB_FLOAT64;
    const size_t row_bytes = self->forest.features * (wide ? sizeof(double) : sizeof(float));
    const bool tiled = row_bytes <= MOST_TILE_BYTES;
    const size_t tile_row_bytes = tiled ? row_bytes : 0;
    prediction job = prediction_of(call, chunk);
    job.row_bits = choose_row_bits(call, chunk->matrix.rows, tile_row_bytes);
    job.tiled = tiled;
    job.results = (double *)chunk->results;

    static void (*const kernels[2][2])(prediction) = {
        {predict_rows<uint32_t, false>, predict_rows<uint32_t, true>},
        {predict_rows<uint64_t, false>, predict_rows<uint64_t, true>}};
    const vendor_shape shape = {gpu_blocks_for(chunk->matrix.rows, 1U << job.row_bits), THREADS,
                                (uint32_t)(LEAF_BYTES + (tile_row_bytes << job.row_bits)), false};
    return gpu_launch(chunk->queue, kernels[wide][tiled && !self->plan.escapes], shape, job, error);
}

static gb_status search_chunk(void *context, const gpu_chunk *chunk, gb_error *error) {
    const predict_call *const call = (const predict_call *)context;
    const leaf_search search = {prediction_of(call, chunk), call->predictor->leaf_indices,
                                (uint32_t *)chunk->results};
    const uint64_t count = chunk->matrix.rows * (call->job->end_tree - call->job->first_tree);
    const vendor_shape shape = {gpu_blocks_for(GB_MIN(count, 1U << 30), THREADS), THREADS, 0,
                                false};
    void (*const kernel)(leaf_search) =
        chunk->matrix.type == GB_FLOAT64 ? index_leaves<uint64_t> : index_leaves<uint32_t>;
    return gpu_launch(chunk->queue, kernel, shape, search, error);
}

static gb_status run_chunks(predict_call call, gpu_chunk_task *task, void *results,
                            size_t result_bytes, gb_error *error) {
    gpu_pipeline pipeline = {};
    pipeline.matrix = call.job->matrix;
    pipeline.threads = call.job->threads;
    pipeline.results = results;
    pipeline.result_bytes = result_bytes;
    pipeline.task = task;
    pipeline.context = &call;
    return gpu_pipeline_run(call.predictor->tables.device, &pipeline, error);
}

static gb_status run(gb_predictor *predictor, const gb_rows_job *job, gb_link link,
                     double *predictions, gb_error *error) {
    return run_chunks({predictor, job, link}, predict_chunk, predictions,
                      predictor->forest.outputs * sizeof *predictions, error);
}

static gb_status leaves(gb_predictor *predictor, const gb_rows_job *job, uint32_t *indices,
                        gb_error *error) {
    return run_chunks({predictor, job, GB_LINK_IDENTITY}, search_chunk, indices,
                      (job->end_tree - job->first_tree) * sizeof *indices, error);
}

static gb_status copy_leaf_indices(gb_predictor *self, const gb_forest *forest, const gb_plan *plan,
                                   gb_error *error) {
    uint32_t *const indices =
        (uint32_t *)gb_plugin_host->allocate(forest->node_count, sizeof *indices);
    if (!indices) return GB_OUT_OF_MEMORY(error);
    for (uint32_t hop = 0; hop < forest->node_count; hop++)
        indices[hop] = forest->nodes[plan->origins[hop]].set;
    self->leaf_indices = tables_copy(&self->tables, indices, forest->node_count, error);
    gb_plugin_host->release(indices);
    return self->tables.status;
}

static void destroy(gb_predictor *predictor) {
    tables_release(&predictor->tables);
    gb_plugin_host->release(predictor);
}

static gb_status create(gb_device *device, const gb_forest *forest, const gb_plan *plan,
                        gb_predictor **predictor, gb_error *error) {
    gb_predictor *const self = (gb_predictor *)gb_plugin_host->allocate(1, sizeof *self);
    if (!self) return GB_OUT_OF_MEMORY(error);
    device_tables *const tables = &self->tables;
    tables->device = device;
    const uint32_t nodes = forest->node_count;

    self->forest = *forest;
    self->forest.trees = tables_copy(tables, forest->trees, forest->tree_count, error);
    self->forest.nodes = tables_copy(tables, forest->nodes, plan->escapes ? nodes : 0, error);
    self->forest.sets = tables_copy(tables, forest->sets, forest->set_words, error);
    self->forest.intercepts = tables_copy(tables, forest->intercepts, forest->outputs, error);
    self->plan = tables_copy_order(tables, forest, plan, error);
    self->plan.hops = tables_copy(tables, plan->hops, nodes, error);
    self->plan.limits = tables_copy(tables, plan->limits, nodes, error);
    self->plan.leaves = tables_copy(tables, plan->leaves, nodes, error);
    self->plan.escapes = plan->escapes;

    const gb_status status = copy_leaf_indices(self, forest, plan, error);
    if (status == GB_OK)
        *predictor = self;
    else
        destroy(self);
    return status;
}

const gb_predict_slots *gpu_predict_slots(void) {
    static const gb_predict_slots slots = {sizeof slots, create, destroy, run, leaves};
    return &slots;
}
