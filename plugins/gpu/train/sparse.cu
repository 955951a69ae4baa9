/* Sums and searches the listed features where all have few bins, as in a sparse table. Their cells
 * then far outnumber a node's entries, so they never leave shared memory: a block takes a batch of
 * features at a time, for as many nodes as fit, and a thread searches one feature at one node. */
#include "train/accumulate.h"
#include "train/few_bins.h"
#include "train/grower.h"

constexpr uint32_t THREADS = 512, ROOM = 2560, MOST_FEATURES = 64, ABREAST = 4;

struct sparse_shared {
    gpu_cell cells[ROOM];    /* [node][width] */
    gb_split bests[THREADS]; /* Each thread's so far. */
};

struct sparse_arguments {
    gpu_tree tree;
    gpu_row *rows;
    uint32_t listed, widest;
    bool at_root, narrow;
};

/* The open nodes from `first` that are taken together, and the shape of their cells. */
struct node_pass {
    uint32_t first, nodes; /* A power of two; the last may not exist. */
    uint32_t features, width;
};

GPU_KERNEL(THREADS) void describe_rows(const sparse_arguments job) {
    gpu_await();
    const uint32_t row = gpu_block() * THREADS + gpu_thread();
    if (row >= job.tree.table.rows) return;
    job.rows[row] = {gpu_load_pair(job.tree.derivatives + row),
                     gpu_row_node(&job.tree, row, job.at_root, job.narrow), 0};
}

/* The low half is a signed number by itself, so the high one is touched only when that overflows.
 */
GPU_INLINE void add_to_halves(int64_t *sum, int32_t value) {
    uint32_t *const halves = (uint32_t *)sum;
    if (overflows((int32_t)gpu_atomic_add(halves, (uint32_t)value), value))
        gpu_atomic_add(halves + 1, value > 0 ? 1 : UINT32_MAX);
}

GPU_INLINE int64_t join_halves(int64_t halves) {
    return (int64_t)((uint64_t)halves >> 32 << 32) + (int32_t)halves;
}

GPU_INLINE void add_batch(const sparse_arguments &job, const node_pass &pass,
                          const gpu_column *columns, uint32_t count) {
    const gb_listing &listing = job.tree.table.listing;
    const uint64_t end = listing.starts[columns[count - 1].feature + 1];
    const uint32_t first_cell = columns->first_cell;
    for (uint64_t first = listing.starts[columns->feature] + gpu_thread(); first < end;
         first += ABREAST * THREADS) {
        uint32_t rows[ABREAST], cells[ABREAST], ranks[ABREAST];
        gb_fixed values[ABREAST];
        GPU_UNROLL
        for (uint32_t turn = 0; turn < ABREAST; turn++) {
            const uint64_t entry = GB_MIN(first + turn * THREADS, end - 1);
            rows[turn] = listing.rows[entry];
            cells[turn] = ((const uint32_t *)listing.bins)[entry] - first_cell;
        }
        GPU_UNROLL
        for (uint32_t turn = 0; turn < ABREAST; turn++) {
            const gpu_row row = job.rows[rows[turn]];
            ranks[turn] = row.node - pass.first;
            values[turn] = row.value;
        }
        GPU_UNROLL
        for (uint32_t turn = 0; turn < ABREAST; turn++) {
            if (first + turn * THREADS >= end || ranks[turn] >= pass.nodes) continue;
            gb_sum *const sum =
                &((sparse_shared *)gpu_shared())->cells[ranks[turn] * pass.width + cells[turn]].sum;
            add_to_halves(&sum->gradient, values[turn].gradient);
            add_to_halves(&sum->hessian, values[turn].hessian);
        }
    }
}

/* Leaves the cells zero. */
GPU_INLINE void search_column(const gpu_tree &tree, uint32_t node, const gpu_column &column,
                              gpu_cell *cells, gb_split *best) {
    gb_sum entered = {0, 0};
    for (uint32_t bin = 0; bin < column.bins; bin++) {
        const gb_sum halves = cells[bin].sum;
        const gb_sum whole = {join_halves(halves.gradient), join_halves(halves.hessian)};
        cells[bin].sum = whole;
        entered = gb_sum_add(entered, whole);
    }
    /* Hessians are not negative, so without any here one child would have none. */
    const uint32_t mark =
        entered.hessian > 0 ? gpu_mark(&tree, node, column.feature) : (uint32_t)GPU_BARRED;
    if (mark != GPU_BARRED) {
        const gb_sum total = tree.nodes[node].sum;
        gpu_complete_column(column, cells, total, entered);
        gpu_search_few_bins(best, gb_criteria_at(&tree.state->criteria, &tree.nodes[node]), total,
                            column, mark, cells);
    }
    for (uint32_t bin = 0; bin < column.bins; bin++)
        cells[bin].sum = {0, 0};
}

/* The block's best for each node goes to the slot of the block's number. */
GPU_INLINE void fill_slots(const gpu_tree &tree, const node_pass &pass) {
    const gb_split *const bests = ((sparse_shared *)gpu_shared())->bests;
    const uint32_t node = pass.first + gpu_thread();
    if (gpu_thread() < pass.nodes && node < tree.state->count) {
        uint32_t best = gpu_thread();
        for (uint32_t rival = best; rival < pass.nodes * pass.features; rival += pass.nodes)
            if (gb_split_precedes(&bests[rival], &bests[best])) best = rival;
        gpu_candidates(&tree, node - tree.state->first_open)[tree.groups + gpu_block()] =
            bests[best];
    }
    gpu_barrier();
}

GPU_INLINE void run_pass(const sparse_arguments &job, const node_pass &pass) {
    const gpu_tree &tree = job.tree;
    gpu_cell *const cells = ((sparse_shared *)gpu_shared())->cells;
    gb_split *const best = &((sparse_shared *)gpu_shared())->bests[gpu_thread()];
    *best = gb_split_none();
    for (uint32_t cell = gpu_thread(); cell < ROOM; cell += THREADS)
        cells[cell].sum = {0, 0};
    gpu_barrier();

    const uint32_t rank = gpu_thread() % pass.nodes, index = gpu_thread() / pass.nodes;
    const bool exists = pass.first + rank < tree.state->count;
    for (uint32_t first = gpu_block() * pass.features; first < job.listed;
         first += gpu_blocks() * pass.features) {
        const gpu_column *const columns = tree.table.columns + tree.table.dense + first;
        const uint32_t count = GB_MIN(pass.features, job.listed - first);
        add_batch(job, pass, columns, count);
        gpu_barrier();
        if (exists && index < count) {
            const gpu_column column = columns[index];
            search_column(tree, pass.first + rank, column,
                          cells + rank * pass.width + (column.first_cell - columns->first_cell),
                          best);
        }
        gpu_barrier();
    }
    fill_slots(tree, pass);
}

/* An odd width puts the cells of neighbouring threads in different banks. */
GPU_KERNEL_AT(THREADS, 2) void search_sparse(const sparse_arguments job) {
    gpu_await();
    const uint32_t first_open = job.tree.state->first_open, end = job.tree.state->count;
    uint32_t nodes = 1;
    while (nodes < GB_MIN(end - first_open, THREADS) && 2 * nodes * (job.widest + 1) <= ROOM)
        nodes *= 2;
    const uint32_t fitting = GB_MIN((ROOM / nodes - 1) / job.widest, THREADS / nodes);
    const uint32_t features =
        GB_MIN(fitting, GB_MIN(GB_DIVIDE_UP(job.listed, gpu_blocks()), MOST_FEATURES));
    for (uint32_t first = first_open; first < end; first += nodes)
        run_pass(job, {first, nodes, features, (features * job.widest) | 1});
}

gb_status gpu_search_sparse(gb_grower *grower, gb_error *error) {
    const sparse_arguments job = {grower->tree,         grower->aside.rows, grower->bins->listed,
                                  grower->aside.widest, grower->at_root,    grower->narrow};
    const vendor_shape describing = {gpu_blocks_for(job.tree.table.rows, THREADS), THREADS, 0,
                                     true};
    GB_TRY(gpu_launch(grower->queue, describe_rows, describing, job, error));
    const vendor_shape searching = {job.tree.slots, THREADS, sizeof(sparse_shared), true};
    return gpu_launch(grower->queue, search_sparse, searching, job, error);
}
