/* histogram.sum and split.search.
 *
 * A shared tree has no pool, so every open node has a list of rows and a build. The build kernel
 * sums those that are wanted into scratch, and from there they are written to pinned memory in the
 * core's form. What comes back is plain runs of cells, so all of it is searched aside (aside.h). */
#include "train/grower.h"
#include "train/together.h"

constexpr uint32_t THREADS = 256, MOST_BLOCKS = 1 << 16, WEIGHING_BLOCKS = 1024;

/* The stage holds a gb_histogram for each node of the batch, and then their cells. */
struct batch_arguments {
    gpu_tree tree;
    gpu_sharing sharing;
    gb_histogram *histograms;
    const gpu_cell *listed; /* gpu_aside.cells */
    uint32_t first_rank, count;
    size_t width, listed_width; /* In cells. */
    bool at_root;
};

/* Takes the rows from the builds that are not wanted, which the build kernel then skips. */
GPU_KERNEL(THREADS) void plan_batch(const batch_arguments job) {
    gpu_await();
    gpu_build *const builds = job.tree.builds + job.first_rank;
    gpu_tally total = {0, 0};
    for (uint32_t first = 0; first < job.count; first += THREADS) {
        const uint32_t index = first + gpu_thread();
        const bool wanted = index < job.count && job.histograms[index].cells;
        const uint32_t rows = wanted ? builds[index].rows : 0;
        const gpu_tally before = gpu_block_prefix(gpu_tally{0, gpu_bunches(rows)}, &total);
        if (index >= job.count) continue;
        builds[index].rows = rows;
        builds[index].bunches_before = before.rows;
        job.sharing.loads[index] = {};
    }
    if (gpu_thread() != 0) return;
    job.tree.state->builds = job.count;
    job.tree.state->bunches = total.rows;
}

/* Each node has as many blocks as any other. */
GPU_KERNEL(THREADS) void weigh_rows(const batch_arguments job) {
    gpu_await();
    const uint32_t index = gpu_block() % job.count, stride = gpu_blocks() / job.count * THREADS;
    const gpu_build build = job.tree.builds[job.first_rank + index];
    gb_sum own = {0, 0}, own_magnitude = {0, 0};
    for (uint32_t place = gpu_block() / job.count * THREADS + gpu_thread(); place < build.rows;
         place += stride) {
        const uint32_t row = job.at_root ? place : job.tree.list[build.first + place];
        const gb_fixed value = gpu_load_pair(job.tree.derivatives + row);
        own = gb_sum_add(own, gb_sum_of(value));
        own_magnitude.gradient += GB_MAX(value.gradient, -value.gradient);
    }
    gb_sum sum = {0, 0}, magnitude = {0, 0};
    gpu_block_prefix(own, &sum);
    gpu_block_prefix(own_magnitude, &magnitude);
    if (gpu_thread() != 0) return;
    gpu_load *const load = &job.sharing.loads[index];
    gpu_atomic_add((uint64_t *)&load->sum.gradient, (uint64_t)sum.gradient);
    gpu_atomic_add((uint64_t *)&load->sum.hessian, (uint64_t)sum.hessian);
    gpu_atomic_add((uint64_t *)&load->magnitude, (uint64_t)magnitude.gradient);
}

/* Of the batch's node `index`. */
GPU_INLINE gb_sum summed_cell(const batch_arguments &job, size_t index, uint32_t feature,
                              uint32_t bin) {
    const gpu_table &table = job.tree.table;
    const uint32_t place = gpu_place_of(&table, (int32_t)feature, &bin);
    if (place >= table.dense)
        return job.listed[index * job.listed_width + table.columns[place].first_cell + bin].sum;
    const size_t line = (size_t)table.first_lines[place / GPU_TILE] + bin;
    return job.tree.scratch[index * job.tree.histogram_cells + line * GPU_TILE + place % GPU_TILE]
        .sum;
}

/* The feature that has a cell of a gb_histogram. */
GPU_INLINE uint32_t feature_at(const gb_cuts &cuts, uint64_t cell) {
    uint32_t feature = 0;
    for (uint32_t count = cuts.features; count > 1; count -= count / 2)
        feature += gb_first_cell(&cuts, feature + count / 2) <= cell ? count / 2 : 0;
    return feature;
}

/* In this kernel and the next, each node has as many blocks as any other, and neighbouring threads
 * take neighbouring cells of the stage. */
GPU_KERNEL(THREADS) void send_cells(const batch_arguments job) {
    gpu_await();
    const gpu_table &table = job.tree.table;
    const size_t index = gpu_block() % job.count, stride = gpu_blocks() / job.count * THREADS;
    const gb_histogram histogram = {job.histograms[index].cells, job.histograms[index].packed, 0};
    if (!histogram.cells) return;
    if (gpu_block() == index && gpu_thread() == 0)
        job.histograms[index].magnitude = job.sharing.loads[index].magnitude;
    for (size_t cell = gpu_block() / job.count * THREADS + gpu_thread(); cell < job.width;
         cell += stride) {
        const uint32_t feature = feature_at(table.cuts, cell);
        const uint32_t bin = (uint32_t)(cell - gb_first_cell(&table.cuts, feature));
        gb_histogram_set(&histogram, cell, summed_cell(job, index, feature, bin));
    }
}

GPU_KERNEL(THREADS) void receive_cells(const batch_arguments job) {
    gpu_await();
    const size_t index = gpu_block() % job.count, stride = gpu_blocks() / job.count * THREADS;
    const gb_histogram histogram = job.histograms[index];
    for (size_t cell = gpu_block() / job.count * THREADS + gpu_thread(); cell < job.width;
         cell += stride)
        job.sharing.cells[index * job.width + cell].sum =
            histogram.cells ? gb_histogram_get(&histogram, cell) : gb_sum{0, 0};
}

struct root_arguments {
    gpu_tree tree;
    gb_sum sum;
};

GPU_KERNEL(THREADS) void replace_root(const root_arguments job) {
    gpu_await();
    if (gpu_thread() != 0) return;
    job.tree.nodes->sum = job.sum;
    job.tree.holdings->value = gb_leaf_value(&job.tree.state->criteria, job.tree.nodes);
}

/* ---- The host's side ------------------------------------------------------------------------ */

gb_status gpu_shared_create(gb_grower *grower, const uint8_t *traits, gb_error *error) {
    gpu_sharing &sharing = grower->sharing;
    const gb_cuts *const cuts = grower->bins->cuts;
    if (gb_first_cell(cuts, cuts->features) > UINT32_MAX)
        return GB_FAIL(error, GB_ERROR_UNSUPPORTED,
                       "the table has too many bins to share on a GPU");
    gpu_column *const columns =
        (gpu_column *)gb_plugin_host->allocate(cuts->features, sizeof *columns);
    if (!columns) return GB_OUT_OF_MEMORY(error);
    for (uint32_t feature = 0; feature < cuts->features; feature++) {
        const gpu_column column = {feature,
                                   gb_bin_count(cuts, feature),
                                   {(uint32_t)gb_first_cell(cuts, feature)},
                                   {GB_DENSE}};
        columns[gpu_aside_is_small(traits, &column) ? cuts->features - ++sharing.small
                                                    : sharing.large++] = column;
    }
    grower->tree.slots = gpu_aside_slots(sharing.large, sharing.small);
    const gb_status status = gpu_allocate_copy(
        grower->queue, columns, cuts->features * sizeof *columns, &sharing.columns, error);
    gb_plugin_host->release(columns);
    return status;
}

void gpu_shared_destroy(gb_grower *grower) {
    gpu_release(grower->queue, grower->sharing.columns);
    gpu_release(grower->queue, grower->sharing.loads);
    gpu_release(grower->queue, grower->sharing.cells);
    gpu_stage_return(grower->sharing.stage);
}

static size_t bytes_of(const gb_histogram &histogram, size_t width) {
    return histogram.cells ? width * gb_cell_bytes(histogram.packed) : 0;
}

/* Lays the batch out on the stage, which no kernel is using. */
static gb_status stage_batch(gb_grower *grower, const gb_node_batch *batch, batch_arguments *job,
                             gb_error *error) {
    const gb_cuts *const cuts = grower->bins->cuts;
    const size_t width = gb_first_cell(cuts, cuts->features);
    const size_t bytes = batch->count * (sizeof(gb_histogram) + width * sizeof(gb_sum));
    gpu_stage *&stage = grower->sharing.stage;
    if (!stage || stage->pinned_bytes < bytes) {
        gpu_stage_return(stage);
        stage = nullptr;
        GB_TRY(gpu_stage_take(grower->queue.ordinal, bytes, 0, &stage, error));
    }
    *job = {grower->tree,
            grower->sharing,
            (gb_histogram *)stage->pinned,
            nullptr,
            batch->first - grower->first_open,
            batch->count,
            width,
            grower->bins->listed_cells,
            grower->at_root};
    char *cells = (char *)(job->histograms + batch->count);
    for (uint32_t index = 0; index < batch->count; index++) {
        const gb_histogram &given = batch->histograms[index];
        job->histograms[index] = {given.cells ? cells : nullptr, given.packed, 0};
        cells += bytes_of(given, width);
    }
    return GB_OK;
}

/* About `most` blocks at most, but at least one for each node. */
static vendor_shape shape_for(const batch_arguments &job, size_t items, uint32_t most) {
    const uint32_t each = GB_MIN(gpu_blocks_for(items, THREADS), most / (job.count + 1) + 1);
    return {each * job.count, THREADS, GPU_MOST_WAVES * sizeof(gb_sum), true};
}

gb_status gpu_sum_batch(gb_grower *grower, const gb_step *step, const gb_node_batch *batch,
                        gb_error *error) {
    const gpu_queue queue = grower->queue;
    gpu_sharing &sharing = grower->sharing;
    GB_TRY(gpu_reserve(grower, step->most_open, batch->count, error));
    GB_TRY(gpu_enlarge(queue, &sharing.loads, &sharing.load_room, batch->count, sizeof(gpu_load),
                       error));
    batch_arguments job;
    GB_TRY(stage_batch(grower, batch, &job, error));
    GB_TRY(gpu_launch(queue, plan_batch, {1, THREADS, GPU_MOST_WAVES * sizeof(gpu_tally), true},
                      job, error));
    GB_TRY(gpu_launch(queue, weigh_rows,
                      shape_for(job, job.tree.table.rows / job.count, WEIGHING_BLOCKS), job,
                      error));
    if (job.tree.table.dense > 0) GB_TRY(gpu_build_from(grower, job.first_rank, false, error));
    if (job.listed_width > 0) GB_TRY(gpu_aside_sum(grower, job.first_rank, job.count, error));
    job.listed = grower->aside.cells;
    GB_TRY(gpu_launch(queue, send_cells, shape_for(job, job.width, MOST_BLOCKS), job, error));
    if (job.tree.table.dense > 0)
        GB_TRY(gpu_clear(queue, job.tree.scratch,
                         job.count * job.tree.histogram_cells * sizeof(gpu_cell), error));
    GB_TRY(gpu_wait(queue, error));

    for (uint32_t index = 0; index < batch->count; index++) {
        gb_histogram &wanted = batch->histograms[index];
        if (!wanted.cells) continue;
        memcpy(wanted.cells, job.histograms[index].cells, bytes_of(wanted, job.width));
        wanted.magnitude = job.histograms[index].magnitude;
    }
    return GB_OK;
}

gb_status gpu_search_batch(gb_grower *grower, const gb_step *step, const gb_node_batch *batch,
                           gb_error *error) {
    const gpu_queue queue = grower->queue;
    gpu_sharing &sharing = grower->sharing;
    batch_arguments job;
    GB_TRY(stage_batch(grower, batch, &job, error));
    GB_TRY(gpu_enlarge(queue, &sharing.cells, &sharing.cell_room, job.count * job.width,
                       sizeof(gpu_cell), error));
    job.sharing = sharing;
    for (uint32_t index = 0; index < batch->count; index++)
        if (const gb_histogram &given = batch->histograms[index]; given.cells)
            memcpy(job.histograms[index].cells, given.cells, bytes_of(given, job.width));

    if (batch->first == 0)
        GB_TRY(gpu_launch(queue, replace_root, {1, THREADS, 0, true},
                          root_arguments{job.tree, batch->root}, error));
    GB_TRY(gpu_launch(queue, receive_cells, shape_for(job, job.width, MOST_BLOCKS), job, error));
    const gpu_sheet sheet = {sharing.cells,       0,
                             (uint32_t)job.width, job.first_rank,
                             job.count,           sharing.columns + sharing.large,
                             sharing.columns,     sharing.small,
                             sharing.large};
    GB_TRY(gpu_search_sheet(grower, &sheet, true, error));
    grower->unchosen = step->most_open;
    return gpu_wait(queue, error); /* The next batch needs the stage. */
}
