#include "resident/resident.h"
#include "runtime/pack.h"
#include "slots.h"
#include "train/bins.h"

/* Of one launch, whose threads must stay below 2^32. */
enum { MOST_ROW_TILES = 1 << 26 };

static gb_status bin(gb_device *device, gb_bins *bins, uint32_t first_row, const gb_matrix *matrix,
                     gb_error *error) {
    const uint32_t tiles = bins->table.tiles;
    for (int64_t done = 0, rows; tiles > 0 && done < matrix->rows; done += rows) {
        rows = GB_MIN(MOST_ROW_TILES / tiles, matrix->rows - done);
        const gb_matrix slice = gpu_matrix_rows(matrix, done, rows);
        GB_TRY(gpu_bin(device, bins, first_row + (uint32_t)done, &slice, 1, error));
    }
    return bins->listing ? gpu_lister_add(bins, first_row, matrix, error) : GB_OK;
}

const gb_resident_slots *gpu_resident_slots(void) {
    static const gb_resident_slots slots = {
        .size = sizeof slots,
        .check = gpu_check_rows,
        .spread = gpu_spread,
        .cut = gpu_cut,
        .bin = bin,
        .fetch = gpu_fetch_rows,
    };
    return &slots;
}
