/* Prediction. A block puts the keys of some rows in a *tile* in shared memory, unless they are
 * so wide that it is better to read just the values that are asked for.
 *
 * With many narrow rows, a thread has a row to itself, and the tile may hold ranks (ranks.h). Rows
 * that are few or wide get a *team* of threads each, which share out the trees and hand their
 * leaves to the first for adding in order.
 */
#include "gb_link.h"
#include "infer/walk.h"
#include "runtime/pack.h"
#include "runtime/pipeline.h"
#include "slots.h"

enum {
    THREAD_BITS = 8,
    THREADS = 1 << THREAD_BITS,
    WIDE_ROWS = 8, /* If a tile cannot hold so many, a block takes them without one. */
    MOST_TILE_BYTES = 32768,
    TILE_LOADS = 8, /* That each thread has under way while the tile is filled. */
    TILE_GROUP = 2, /* Neighbouring threads read so many columns of a row. */
};

struct gb_predictor {
    device_tables tables;
    gb_forest forest; /* These point to the device. */
    gb_plan plan;
    forest_crowns crowns;
    const uint32_t *leaf_indices; /* By hop. */
};

struct prediction : walk_job {
    uint32_t first_tree, end_tree;
    gb_link link;
    uint32_t row_bits;   /* A block has two to this power of rows. */
    uint32_t tile_bytes; /* The teams' leaves follow. */
    double *results;
};

/* ---- Kernels -------------------------------------------------------------------------------- */

/* Rows past the end of the matrix repeat its last. */
GPU_INLINE int64_t row_in_block(const prediction &job, uint32_t index) {
    const int64_t row = ((int64_t)gpu_block() << job.row_bits) + index;
    return GB_MIN(row, job.matrix.rows - 1);
}

/* The tile is by column and then row, so that the threads of a wave read from different banks
 * whichever columns they need. */
template <typename Key> GPU_INLINE void fill_tile(const prediction &job, Key *tile) {
    const uint32_t rows = 1U << job.row_bits, columns = job.forest.features;
    const uint32_t group = gpu_thread() / TILE_GROUP, groups = THREADS / TILE_GROUP;
    const uint32_t start = (group >> job.row_bits) * TILE_GROUP + gpu_thread() % TILE_GROUP;
    const uint32_t step = GB_MAX(groups >> job.row_bits, 1U) * TILE_GROUP;
    for (uint32_t row = group & (rows - 1); row < rows; row += groups) {
        const Key *const values = row_values<Key>(job, row_in_block(job, row));
        for (uint32_t first = start; first < columns; first += TILE_LOADS * step) {
            Key bits[TILE_LOADS] = {};
            GPU_UNROLL
            for (uint32_t load = 0; load < TILE_LOADS; load++) {
                const uint32_t column = first + load * step;
                if (column < columns) bits[load] = values[column * job.matrix.column_stride];
            }
            GPU_UNROLL
            for (uint32_t load = 0; load < TILE_LOADS; load++) {
                const uint32_t column = first + load * step;
                if (column < columns) tile[column * rows + row] = key_of(job, bits[load]);
            }
        }
    }
}

/* Adds the first `count` of a team's leaves to the sum of its first thread. */
GPU_INLINE float add_team_leaves(const prediction &job, const float *own, uint32_t count,
                                 float sum) {
    const uint32_t rows = 1U << job.row_bits, member = gpu_thread() >> job.row_bits;
    float *const leaves = (float *)((char *)gpu_shared() + job.tile_bytes);
    const uint32_t index = gpu_thread() & (rows - 1);
    GPU_UNROLL
    for (uint32_t path = 0; path < PATHS; path++)
        leaves[(member * PATHS + path) * rows + index] = own[path];
    gpu_barrier();
    if (member == 0)
        for (uint32_t tree = 0; tree < count; tree++)
            sum += leaves[tree * rows + index];
    return sum;
}

template <typename Source>
GPU_INLINE float sum_trees(const prediction &job, Source source, gb_ranks ranks) {
    const uint32_t team = THREADS >> job.row_bits;
    const uint32_t own = (gpu_thread() >> job.row_bits) * Source::paths;
    float sum = 0;
    for (uint32_t first = ranks.first; first < ranks.end; first += team * Source::paths) {
        const uint32_t count = GB_MIN(ranks.end - first, team * Source::paths);
        float leaves[Source::paths] = {};
        if (own < count) walk(job, source, first + own, leaves);
        if (team > 1) {
            sum = add_team_leaves(job, leaves, count, sum);
        } else {
            GPU_UNROLL
            for (uint32_t path = 0; path < Source::paths; path++)
                if (path < count) sum += leaves[path];
        }
        gpu_barrier(); /* Without teams too, so that the waves share the trees in the cache. */
    }
    return sum;
}

template <typename Source>
GPU_INLINE void predict_row(const prediction &job, Source source, int64_t row) {
    const bool writes = ((int64_t)gpu_block() << job.row_bits) + gpu_thread() == row &&
                        gpu_thread() >> job.row_bits == 0;
    double *const margins = job.results + row * job.forest.outputs;
    for (uint32_t output = 0; output < job.forest.outputs; output++) {
        const gb_ranks ranks = gb_plan_ranks(&job.plan, output, job.first_tree, job.end_tree);
        const float sum = sum_trees(job, source, ranks);
        if (writes) margins[output] = gb_margin(job.forest.intercepts[output], sum);
    }
    if (writes) gb_link_apply(job.link, margins, job.forest.outputs);
}

/* Without a tile, fewer blocks are better: their rows have to stay in the cache. */
template <typename Key, bool TILED>
GPU_KERNEL_AT(THREADS, TILED ? 6 : 2)
void predict_rows(prediction job) {
    const uint32_t index = gpu_thread() & ((1U << job.row_bits) - 1);
    const int64_t row = row_in_block(job, index);
    row_source<Key, TILED> source = {row, row_values<Key>(job, row)};
    if constexpr (TILED) {
        fill_tile(job, (Key *)gpu_shared());
        gpu_barrier();
        source.first = (const Key *)gpu_shared() + index;
    }
    predict_row(job, source, row);
}

/* Each thread reads only its own row of the tile, so there is nothing to wait for. */
template <typename Value>
GPU_INLINE void rank_row(const prediction &job, const Value *heaps, int64_t row,
                         ranked_source target) {
    const forest_ranks &ranks = job.crowns.ranks;
    const Value *const values = row_values<Value>(job, row);
    const Value marker = sizeof(Value) == sizeof(float) ? job.marker_32 : (Value)job.marker;
    char *tile = (char *)gpu_shared() + target.offset;
    for (uint32_t number = 0; number < ranks.group_count; number++) {
        const rank_group group = ranks.groups[number];
        Value own[RANKED_TOGETHER];
        uint32_t places[RANKED_TOGETHER];
        GPU_UNROLL
        for (uint32_t index = 0; index < RANKED_TOGETHER; index++) {
            own[index] = values[group.features[index] * job.matrix.column_stride];
            places[index] = 1;
        }
        for (uint32_t level = 0; level < group.levels; level++) {
            GPU_UNROLL
            for (uint32_t index = 0; index < RANKED_TOGETHER; index++)
                places[index] =
                    2 * places[index] + (heaps[(index << RANK_BITS) + places[index]] < own[index]);
        }
        GPU_UNROLL
        for (uint32_t index = 0; index < RANKED_TOGETHER; index++) {
            const Value value = own[index];
            // NOLINTNEXTLINE(misc-redundant-expression): the test for NaN.
            const bool missing = value != value || value == marker;
            *(uint16_t *)(tile + rank_offset(index)) =
                missing ? 0xff00 : (places[index] - (1U << group.levels)) * 0x101;
        }
        heaps += RANKED_TOGETHER << RANK_BITS;
        tile += rank_offset(RANKED_TOGETHER);
    }
}

template <typename Value> GPU_KERNEL_AT(THREADS, 5) void predict_ranked(prediction job) {
    static_assert(int{THREADS} == RANKED_ROWS);
    job.row_bits = THREAD_BITS;
    job.crowns.whole = true;
    const int64_t row = row_in_block(job, gpu_thread());
    const ranked_source source = {4 * gpu_thread()};
    if constexpr (sizeof(Value) == sizeof(float))
        rank_row(job, job.crowns.ranks.cuts_32, row, source);
    else
        rank_row(job, job.crowns.ranks.cuts_64, row, source);
    predict_row(job, source, row);
}

struct leaf_search : walk_job {
    uint32_t first_tree, trees;
    const uint32_t *leaf_indices;
    uint32_t *results;
};

/* A thread for each row and tree. */
template <typename Key> GPU_KERNEL(THREADS) void index_leaves(leaf_search job) {
    const size_t count = job.matrix.rows * job.trees, step = (size_t)gpu_blocks() * THREADS;
    for (size_t index = gpu_block() * THREADS + gpu_thread(); index < count; index += step) {
        const int64_t row = (int64_t)(index / job.trees);
        const row_source<Key, false> source = {row, row_values<Key>(job, row)};
        uint32_t place = job.forest.trees[job.first_tree + index % job.trees].first;
        for (uint32_t move = 1; move > 0; place += move)
            move = follow(job, source, place);
        job.results[index] = job.leaf_indices[place];
    }
}

/* ---- Slots ---------------------------------------------------------------------------------- */

struct predict_call {
    const gb_predictor *predictor;
    const gb_rows_job *job;
    gb_link link;
};

/* Teams grow until the tile fits. While there are trees to share, they grow further if the device
 * has room or the rows are wide. */
static uint32_t choose_row_bits(const predict_call *call, int64_t rows, size_t tile_row_bytes) {
    const gb_predictor *const self = call->predictor;
    const uint32_t trees = (call->job->end_tree - call->job->first_tree) / self->forest.outputs;
    uint32_t bits = THREAD_BITS;
    for (; bits > 0; bits--) {
        const bool fits = tile_row_bytes << bits <= MOST_TILE_BYTES;
        const bool has_room = rows >> bits < 4 * (int64_t)self->tables.device->processors;
        const bool is_wide = tile_row_bytes == 0 && 1 << bits > WIDE_ROWS;
        if (fits && !((has_room || is_wide) && (THREADS >> bits) * PATHS < (int64_t)trees)) break;
    }
    return bits;
}

static walk_job walks_of(const gb_predictor *self, const gb_matrix *matrix) {
    const double marker = gb_missing_marker(self->forest.missing, matrix->type);
    return {self->forest, self->plan, self->crowns,
            *matrix,      marker,     (float)marker == marker ? (float)marker : NAN};
}

/* Ranking a row must be repaid by the trees, and there must be a row for every thread. */
static bool repays_ranking(const predict_call *call, int64_t rows) {
    const forest_crowns &crowns = call->predictor->crowns;
    const uint64_t steps = (uint64_t)(call->job->end_tree - call->job->first_tree) * crowns.depth;
    return crowns.ranks.group_count > 0 && steps >= 2 * (uint64_t)crowns.ranks.steps &&
           rows / THREADS >= call->predictor->tables.device->processors;
}

static gb_status predict_by_ranks(const predict_call *call, const gpu_chunk *chunk,
                                  gb_error *error) {
    const prediction job = {walks_of(call->predictor, &chunk->matrix),
                            call->job->first_tree,
                            call->job->end_tree,
                            call->link,
                            THREAD_BITS,
                            0,
                            (double *)chunk->results};
    const vendor_shape shape = {gpu_blocks_for(chunk->matrix.rows, THREADS), THREADS,
                                rank_offset(job.crowns.ranks.group_count * RANKED_TOGETHER), false};
    return gpu_launch(chunk->queue,
                      chunk->matrix.type == GB_FLOAT64 ? predict_ranked<double>
                                                       : predict_ranked<float>,
                      shape, job, error);
}

static gb_status predict_chunk(void *context, const gpu_chunk *chunk, gb_error *error) {
    const predict_call *const call = (const predict_call *)context;
    if (repays_ranking(call, chunk->matrix.rows)) return predict_by_ranks(call, chunk, error);
    const gb_predictor *const self = call->predictor;
    const size_t row_bytes = self->forest.features * gpu_value_bytes(&chunk->matrix);
    const bool tiled = row_bytes * WIDE_ROWS <= MOST_TILE_BYTES;
    const uint32_t tile_row_bytes = tiled ? (uint32_t)row_bytes : 0;
    const uint32_t bits = choose_row_bits(call, chunk->matrix.rows, tile_row_bytes);
    prediction job = {walks_of(self, &chunk->matrix),
                      call->job->first_tree,
                      call->job->end_tree,
                      call->link,
                      bits,
                      tile_row_bytes << bits,
                      (double *)chunk->results};
    job.column_bytes = (uint32_t)gpu_value_bytes(&chunk->matrix) << bits;

    static void (*const kernels[2][2])(prediction) = {
        {predict_rows<uint32_t, false>, predict_rows<uint32_t, true>},
        {predict_rows<uint64_t, false>, predict_rows<uint64_t, true>}};
    const size_t leaf_bytes = THREADS >> bits > 1 ? sizeof(float) * THREADS * PATHS : 0;
    const vendor_shape shape = {gpu_blocks_for(chunk->matrix.rows, 1U << bits), THREADS,
                                (uint32_t)(job.tile_bytes + leaf_bytes), false};
    return gpu_launch(chunk->queue, kernels[chunk->matrix.type == GB_FLOAT64][tiled], shape, job,
                      error);
}

static gb_status search_chunk(void *context, const gpu_chunk *chunk, gb_error *error) {
    const predict_call *const call = (const predict_call *)context;
    const leaf_search search = {walks_of(call->predictor, &chunk->matrix), call->job->first_tree,
                                call->job->end_tree - call->job->first_tree,
                                call->predictor->leaf_indices, (uint32_t *)chunk->results};
    const uint64_t count = chunk->matrix.rows * search.trees;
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
    self->crowns = crowns_create(tables, forest, plan, error);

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
