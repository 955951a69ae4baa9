/* The histograms of listed features: every entry is added to its row's node, if that is open. */
#include "train/few_bins.h"
#include "train/grower.h"
#include "train/together.h"

constexpr uint32_t THREADS = 256, MOST_BLOCKS = 1 << 16;

struct listed_arguments {
    gpu_tree tree;
    gpu_sheet sheet;
    uint64_t first, end;   /* Entries. */
    const gpu_load *loads; /* NULL if a node's sum is that of its own rows. */
    bool at_root, narrow;
};

/* Counted from the sheet's first; past its last if the row's node is not among them. */
GPU_INLINE uint32_t rank_of(const listed_arguments &job, uint32_t row) {
    const uint32_t node = gpu_row_node(&job.tree, row, job.at_root, job.narrow);
    const uint32_t first = job.tree.state->first_open + job.sheet.first_rank;
    return node >= first ? node - first : GPU_NONE;
}

GPU_INLINE void add_row(const gpu_tree &tree, uint32_t row, gb_sum *sum) {
    const gb_fixed value = gpu_load_pair(tree.derivatives + row);
    if (value.gradient)
        gpu_atomic_add((uint64_t *)&sum->gradient, (uint64_t)(int64_t)value.gradient);
    if (value.hessian) gpu_atomic_add((uint64_t *)&sum->hessian, (uint64_t)value.hessian);
}

GPU_KERNEL(THREADS) void add_entries(const listed_arguments job) {
    const gpu_sheet &sheet = job.sheet;
    const gb_listing &listing = job.tree.table.listing;
    const uint64_t thread = gpu_block() * THREADS + gpu_thread(), threads = gpu_blocks() * THREADS;
    for (uint64_t entry = job.first + thread; entry < job.end; entry += threads) {
        const uint32_t row = listing.rows[entry], rank = rank_of(job, row);
        if (rank >= sheet.ranks) continue;
        const uint32_t cell = ((const uint32_t *)listing.bins)[entry] - sheet.first_cell;
        add_row(job.tree, row, &sheet.cells[(size_t)rank * sheet.width + cell].sum);
    }
}

GPU_INLINE gb_sum sum_bins(const gpu_cell *cells, uint32_t first, uint32_t bins, uint32_t stride) {
    gb_sum sum = {0, 0};
    for (uint32_t bin = first; bin < bins; bin += stride)
        sum = gb_sum_add(sum, cells[bin].sum);
    return sum;
}

/* A node has a block for each large feature and for each
 * block's worth of small ones. */
GPU_KERNEL(THREADS) void complete_columns(const listed_arguments job) {
    gpu_await();
    const gpu_sheet &sheet = job.sheet;
    const gpu_state &state = *job.tree.state;
    const uint32_t shares = sheet.large_count + GB_DIVIDE_UP(sheet.small_count, THREADS);
    for (uint64_t task = gpu_block(); task < (uint64_t)shares * sheet.ranks; task += gpu_blocks()) {
        const uint32_t rank = (uint32_t)(task / shares), share = (uint32_t)(task % shares);
        const uint32_t node = state.first_open + sheet.first_rank + rank;
        const bool large = share < sheet.large_count;
        const uint32_t index = large ? share : (share - sheet.large_count) * THREADS + gpu_thread();
        if (node >= state.count || (!large && index >= sheet.small_count)) continue;

        const gpu_column column = (large ? sheet.large : sheet.small)[index];
        gpu_cell *const cells =
            sheet.cells + (size_t)rank * sheet.width + (column.first_cell - sheet.first_cell);
        gb_sum entered = {0, 0};
        if (large) gpu_block_prefix(sum_bins(cells, gpu_thread(), column.bins, THREADS), &entered);
        if (large && gpu_thread() != 0) continue;
        if (!large) entered = sum_bins(cells, 0, column.bins, 1);
        const gb_sum total = *(job.loads ? &job.loads[rank].sum : &job.tree.nodes[node].sum);
        gpu_complete_column(column, cells, total, entered);
    }
}

gb_status gpu_sum_listed(gb_grower *grower, const gpu_sheet *sheet, uint64_t first, uint64_t end,
                         gb_error *error) {
    const listed_arguments job = {grower->tree,          *sheet,          first,         end,
                                  grower->sharing.loads, grower->at_root, grower->narrow};
    const size_t cells = (size_t)sheet->ranks * sheet->width;
    GB_TRY(gpu_clear(grower->queue, sheet->cells, cells * sizeof *sheet->cells, error));

    const vendor_shape adding = {GB_MIN(gpu_blocks_for(end - first, THREADS), MOST_BLOCKS),
                                 THREADS};
    GB_TRY(gpu_launch(grower->queue, add_entries, adding, job, error));
    const uint64_t shares = sheet->large_count + GB_DIVIDE_UP(sheet->small_count, THREADS);
    const vendor_shape completing = {(uint32_t)GB_MIN(shares * sheet->ranks, MOST_BLOCKS), THREADS,
                                     GPU_MOST_WAVES * sizeof(gb_sum), true};
    return gpu_launch(grower->queue, complete_columns, completing, job, error);
}
