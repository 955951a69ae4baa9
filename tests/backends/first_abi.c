/* A backend that predicts, as a third party would have built it against the first ABI: it sees only
 * the frozen copy of those headers. */
#include "abi-1.0/gb_plugin.h"

#include <math.h>
#include <stdio.h>
#include <string.h>

static const gb_host *core;

static gb_status out_of_memory(gb_error *error) {
    snprintf(error->message, sizeof error->message, "out of memory");
    return GB_ERROR_MEMORY;
}

/* ---- Device --------------------------------------------------------------------------------- */

static gb_status count_devices(int32_t *count, gb_error *error) {
    (void)error;
    *count = 1;
    return GB_OK;
}

static gb_status describe_device(int32_t ordinal, gb_device_info *info, gb_error *error) {
    (void)ordinal, (void)error;
    snprintf(info->name, sizeof info->name, "First ABI");
    return GB_OK;
}

static gb_status open_device(int32_t ordinal, gb_device **device, gb_error *error) {
    (void)ordinal, (void)error;
    *device = (gb_device *)core;
    return GB_OK;
}

static void close_device(gb_device *device) {
    (void)device;
}

static gb_status synchronize(gb_device *device, gb_error *error) {
    (void)device, (void)error;
    return GB_OK;
}

/* ---- Memory --------------------------------------------------------------------------------- */

static gb_status allocate(gb_device *device, size_t bytes, gb_buffer **buffer, gb_error *error) {
    (void)device;
    gb_buffer *const made = core->allocate(bytes, 1);
    if (!made) return out_of_memory(error);
    *buffer = made;
    return GB_OK;
}

static void release(gb_device *device, gb_buffer *buffer) {
    (void)device;
    core->release(buffer);
}

static gb_status upload(gb_device *device, gb_buffer *buffer, size_t offset, const void *source,
                        size_t bytes, int32_t threads, gb_error *error) {
    (void)device, (void)threads, (void)error;
    memcpy((char *)buffer + offset, source, bytes);
    return GB_OK;
}

static gb_status download(gb_device *device, const gb_buffer *buffer, size_t offset, void *target,
                          size_t bytes, int32_t threads, gb_error *error) {
    (void)device, (void)threads, (void)error;
    memcpy(target, (const char *)buffer + offset, bytes);
    return GB_OK;
}

static gb_status mirror(gb_device *device, const void *source, size_t bytes, int32_t threads,
                        gb_buffer **buffer, gb_error *error) {
    const gb_status status = allocate(device, bytes, buffer, error);
    return status == GB_OK ? upload(device, *buffer, 0, source, bytes, threads, error) : status;
}

/* ---- Prediction ----------------------------------------------------------------------------- */

static gb_status create_predictor(gb_device *device, const gb_forest *forest, const gb_plan *plan,
                                  gb_predictor **predictor, gb_error *error) {
    (void)device;
    if (plan) {
        snprintf(error->message, sizeof error->message, "this plugin did not ask for a plan");
        return GB_ERROR_ARGUMENT;
    }
    *predictor = (gb_predictor *)forest;
    return GB_OK;
}

static void destroy_predictor(gb_predictor *predictor) {
    (void)predictor;
}

static double value_at(const gb_matrix *matrix, int64_t row, int32_t column, double missing) {
    const int64_t cell = row * matrix->row_stride + column * matrix->column_stride;
    const bool narrow = matrix->type == GB_FLOAT32;
    const double value =
        narrow ? ((const float *)matrix->values)[cell] : ((const double *)matrix->values)[cell];
    return value == (narrow ? (float)missing : missing) ? NAN : value;
}

static float leaf_of(const gb_forest *forest, const gb_tree *tree, const gb_matrix *matrix,
                     int64_t row) {
    const gb_node *const root = forest->nodes + tree->first, *node = root;
    while (node->feature != GB_LEAF) {
        const double value = value_at(matrix, row, node->feature, forest->missing);
        const bool left =
            isnan(value) ? node->flags & GB_NODE_MISSING_LEFT : value <= node->threshold;
        node = root + node->left + !left;
    }
    return node->value;
}

typedef struct prediction {
    const gb_forest *forest;
    const gb_rows_job *job;
    double *margins;
} prediction;

static void predict_row(void *context, int64_t row, int32_t worker) {
    (void)worker;
    const prediction *const self = context;
    const gb_forest *const forest = self->forest;
    for (uint32_t output = 0; output < forest->outputs; output++) {
        float sum = 0;
        for (uint32_t tree = self->job->first_tree; tree < self->job->end_tree; tree++)
            if (forest->trees[tree].output == output)
                sum += leaf_of(forest, &forest->trees[tree], self->job->matrix, row);
        self->margins[row * forest->outputs + output] = forest->intercepts[output] + sum;
    }
}

static gb_status predict(gb_predictor *predictor, const gb_rows_job *job, gb_link link,
                         double *predictions, gb_error *error) {
    (void)link, (void)error;
    prediction work = {(const gb_forest *)predictor, job, predictions};
    core->parallel_for(job->threads, job->matrix->rows, predict_row, &work);
    return GB_OK;
}

/* ---- The table ------------------------------------------------------------------------------ */

gb_status gb_plugin_entry(const gb_host *host, gb_plugin *table, gb_error *error) {
    (void)error;
    static const gb_device_slots device = {sizeof device, count_devices, describe_device,
                                           open_device,   close_device,  synchronize};
    static const gb_memory_slots memory = {sizeof memory, allocate, mirror,
                                           release,       upload,   download};
    static const gb_predict_slots predicting = {sizeof predicting, create_predictor,
                                                destroy_predictor, predict};
    const gb_plugin own = {
        .size = table->size < sizeof own ? table->size : sizeof own,
        .abi_major = GB_ABI_MAJOR,
        .abi_minor = GB_ABI_MINOR,
        .priority = 300,
        .space = GB_SPACE_HOST,
        .links = 1 << GB_LINK_IDENTITY,
        .device = &device,
        .memory = &memory,
        .predict = &predicting,
    };
    core = host;
    memcpy(table, &own, own.size);
    return GB_OK;
}
