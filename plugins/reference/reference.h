/* The reference backend: textbook loops on one thread, written to be plainly right. It is the
 * oracle that `gb check` holds other backends to, and a place to start a new one from. */
#ifndef GB_REFERENCE_H
#define GB_REFERENCE_H

#include "gb_category.h"
#include "gb_host_memory.h"
#include "gb_route.h"

struct gb_bins {
    const gb_cuts *cuts;
    const gb_listing *listing;
    uint32_t rows;
    uint32_t *numbers; /* [row][feature], listed features too. */
};

gb_status bins_create(gb_device *device, const gb_bins_job *job, gb_bins **bins, gb_error *error);
void bins_destroy(gb_device *device, gb_bins *bins);
gb_status bins_fill(gb_device *device, gb_bins *bins, uint32_t first_row, const gb_matrix *matrix,
                    int32_t threads, gb_error *error);
gb_status bins_list(gb_device *device, gb_bins *bins, gb_error *error);
gb_status bins_read(gb_device *device, const gb_bins *bins, uint32_t first_row, uint32_t rows,
                    uint32_t *numbers, gb_error *error);

/* The search for one node's split. */
typedef struct search {
    const gb_rules *rules;
    gb_criteria criteria;
    gb_sum total;
    gb_level *ranked; /* Room for any feature's bins. */
    gb_split best;
    uint32_t *levels; /* Those of `best`, if it is categorical. */
} search;

/* Offers every split of a feature, whose histogram is `cells`. */
void search_feature(search *self, int32_t feature, uint32_t traits, const gb_sum *cells,
                    uint32_t bins);

struct gb_method {
    const gb_forest *forest;
    const gb_matrix *background;
    gb_quantity quantity;
};

gb_status leaves_run(gb_predictor *predictor, const gb_rows_job *job, uint32_t *leaves,
                     gb_error *error);
gb_status approximate_run(gb_method *method, const gb_rows_job *job, float *values,
                          gb_error *error);
gb_status interventional_run(gb_method *method, const gb_rows_job *job, const double *labels,
                             float *values, gb_error *error);

/* Rounds one row's sums into `values`, clears them, and returns where the next row's go. */
static inline float *sums_deliver(double *sums, size_t count, float *values) {
    for (size_t i = 0; i < count; i++) {
        values[i] = (float)sums[i];
        sums[i] = 0;
    }
    return values + count;
}

/* gb_buffer_data, out of line: a static analyser cannot tell which buffers an objective has. */
void *buffer_address(const gb_buffer *buffer);

extern const gb_objective_slots objective_slots;
extern const gb_histogram_slots histogram_slots;
extern const gb_split_slots split_slots;
extern const gb_predict_slots predict_slots;
extern const gb_shap_slots shap_slots;

#endif
