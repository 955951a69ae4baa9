#include "gb_route.h"
#include "reference.h"

gb_status bins_create(gb_device *device, const gb_cuts *cuts, uint32_t rows, gb_bins **bins,
                      gb_error *error) {
    (void)device;
    gb_bins *const made = gb_plugin_host->allocate(1, sizeof *made);
    uint32_t *const numbers =
        gb_plugin_host->allocate((size_t)rows * cuts->features, sizeof *numbers);
    if (!made || !numbers) {
        gb_plugin_host->release(made);
        gb_plugin_host->release(numbers);
        return GB_OUT_OF_MEMORY(error);
    }
    *made = (gb_bins){cuts, rows, numbers};
    *bins = made;
    return GB_OK;
}

void bins_destroy(gb_device *device, gb_bins *bins) {
    (void)device;
    gb_plugin_host->release(bins->numbers);
    gb_plugin_host->release(bins);
}

gb_status bins_fill(gb_device *device, gb_bins *bins, uint32_t first_row, const gb_matrix *matrix,
                    int32_t threads, gb_error *error) {
    (void)device, (void)threads, (void)error;
    const gb_cuts *const cuts = bins->cuts;
    const double marker = gb_missing_marker(cuts->missing, matrix->type);
    uint32_t *number = bins->numbers + (size_t)first_row * cuts->features;
    for (int64_t row = 0; row < matrix->rows; row++)
        for (uint32_t feature = 0; feature < cuts->features; feature++)
            *number++ =
                gb_bin_find(cuts->values + cuts->starts[feature], gb_bin_count(cuts, feature) - 2,
                            gb_matrix_at(matrix, row, feature, marker));
    return GB_OK;
}

gb_status bins_read(gb_device *device, const gb_bins *bins, uint32_t first_row, uint32_t rows,
                    uint32_t *numbers, gb_error *error) {
    (void)device, (void)error;
    const size_t features = bins->cuts->features;
    memcpy(numbers, bins->numbers + first_row * features, rows * features * sizeof *numbers);
    return GB_OK;
}
