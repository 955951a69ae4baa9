#include "gb_route.h"
#include "reference.h"

gb_status bins_list(gb_device *device, gb_bins *bins, gb_error *error) {
    (void)device, (void)error;
    const gb_listing *const listing = bins->listing;
    const size_t features = bins->cuts->features;
    for (uint32_t feature = 0; feature < features; feature++) {
        if (!gb_is_listed(listing, feature)) continue;
        for (uint32_t row = 0; row < bins->rows; row++)
            bins->numbers[row * features + feature] = listing->usual_bins[feature];
        for (uint64_t entry = listing->starts[feature]; entry < listing->starts[feature + 1];
             entry++)
            bins->numbers[listing->rows[entry] * features + feature] =
                gb_listed_bin(listing, entry);
    }
    return GB_OK;
}

gb_status bins_create(gb_device *device, const gb_bins_job *job, gb_bins **bins, gb_error *error) {
    (void)device;
    gb_bins *const made = gb_plugin_host->allocate(1, sizeof *made);
    uint32_t *const numbers =
        gb_plugin_host->allocate((size_t)job->rows * job->cuts->features, sizeof *numbers);
    if (!made || !numbers) {
        gb_plugin_host->release(made);
        gb_plugin_host->release(numbers);
        return GB_OUT_OF_MEMORY(error);
    }
    *made = (gb_bins){job->cuts, job->listing, job->rows, numbers};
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
    const bool every_column = matrix->columns == cuts->features;
    for (uint32_t feature = 0, dense = 0; feature < cuts->features; feature++) {
        if (gb_is_listed(bins->listing, feature)) continue;
        for (int64_t row = 0; row < matrix->rows; row++)
            bins->numbers[(first_row + row) * cuts->features + feature] =
                gb_bin_find(cuts->values + cuts->starts[feature], gb_bin_count(cuts, feature) - 2,
                            gb_matrix_at(matrix, row, every_column ? feature : dense, marker));
        dense++;
    }
    return GB_OK;
}

gb_status bins_read(gb_device *device, const gb_bins *bins, uint32_t first_row, uint32_t rows,
                    uint32_t *numbers, gb_error *error) {
    (void)device, (void)error;
    const size_t features = bins->cuts->features;
    for (size_t row = first_row; row < (size_t)first_row + rows; row++)
        for (uint32_t feature = 0; feature < features; feature++)
            if (!gb_is_listed(bins->listing, feature))
                *numbers++ = bins->numbers[row * features + feature];
    return GB_OK;
}
