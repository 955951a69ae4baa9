#include "runtime/pipeline.h"

#include "runtime/pack.h"
#include "runtime/staging.h"

enum {
    STAGES = 3,
    USUAL_CHUNK_BYTES = 8 << 20,
    MOST_CHUNK_BYTES = 40 << 20,
    ALIGNMENT = 256,
};

/* A stage holds a chunk's values, then its results, then on the device alone its scratch. */
typedef struct layout {
    int64_t rows;
    size_t results, scratch, end;
} layout;

/* A stage, and the rows that it is working on, if any. */
typedef struct flight {
    gpu_stage *stage;
    int64_t first_row, rows;
} flight;

static layout lay_out(const gpu_pipeline *pipeline) {
    const gb_matrix *const matrix = pipeline->matrix;
    const bool copies = matrix->space == GB_SPACE_HOST;
    const size_t value_bytes = copies ? (size_t)matrix->columns * gpu_value_bytes(matrix) : 0;
    const size_t result_bytes = copies ? pipeline->result_bytes : 0;
    const int64_t row_bytes = (int64_t)(value_bytes + result_bytes + pipeline->scratch_bytes);
    const int64_t multiple = GB_MAX(pipeline->row_multiple, 1);

    int64_t rows = GPU_MOST_CHUNK_ROWS;
    if (row_bytes > 0) {
        const int64_t most = MOST_CHUNK_BYTES / row_bytes;
        const int64_t wished = GB_MAX(USUAL_CHUNK_BYTES / row_bytes, pipeline->busy_rows);
        rows = GB_MIN(rows, copies ? GB_MIN(wished, most) : most);
    }
    rows = GB_MIN(GB_MAX(rows / multiple, 1), GB_DIVIDE_UP(matrix->rows, multiple)) * multiple;

    const size_t filled = (size_t)GB_MIN(rows, matrix->rows);
    const size_t results = GB_ROUND_UP(filled * value_bytes, ALIGNMENT);
    const size_t scratch = results + GB_ROUND_UP(filled * result_bytes, ALIGNMENT);
    return (layout){rows, results, scratch, scratch + (size_t)rows * pipeline->scratch_bytes};
}

static char *results_at(const gpu_pipeline *pipeline, int64_t row) {
    if (pipeline->result_bytes == 0) return NULL;
    return (char *)pipeline->results + (size_t)row * pipeline->result_bytes;
}

/* Returns `status`, or else the failure of the queue. */
static gb_status drain(gpu_queue queue, gb_status status, gb_error *error) {
    gb_error later;
    const gb_status waited = gpu_wait(queue, status == GB_OK ? error : &later);
    return status == GB_OK ? waited : status;
}

static gb_status depart(const gpu_pipeline *pipeline, layout places, const flight *next,
                        gb_error *error) {
    const gpu_stage *const stage = next->stage;
    const gb_matrix source = gpu_matrix_rows(pipeline->matrix, next->first_row, next->rows);
    gpu_chunk chunk = {stage->queue, gpu_pack(&source, stage->pinned, pipeline->threads),
                       next->first_row, stage->device + places.results,
                       stage->device + places.scratch};
    chunk.matrix.values = stage->device;

    const size_t bytes = (size_t)(source.rows * source.columns) * gpu_value_bytes(&source);
    GB_TRY(gpu_send(stage->queue, stage->device, stage->pinned, bytes, error));
    GB_TRY(pipeline->task(pipeline->context, &chunk, error));
    return gpu_fetch(stage->queue, stage->pinned + places.results, chunk.results,
                     (size_t)next->rows * pipeline->result_bytes, error);
}

/* Frees a flight for other rows, delivering its results unless something has failed. */
static gb_status land(const gpu_pipeline *pipeline, layout places, flight *done, gb_status status,
                      gb_error *error) {
    if (done->rows == 0) return status;
    status = drain(done->stage->queue, status, error);
    if (status == GB_OK)
        gpu_parallel_copy(results_at(pipeline, done->first_row),
                          done->stage->pinned + places.results,
                          (size_t)done->rows * pipeline->result_bytes, pipeline->threads);
    done->rows = 0;
    return status;
}

static gb_status run_from_host(int32_t ordinal, const gpu_pipeline *pipeline, layout places,
                               gb_error *error) {
    const int64_t rows = pipeline->matrix->rows;
    flight flights[STAGES] = {0};
    gb_status status = GB_OK;
    int64_t turn = 0;
    for (; status == GB_OK && turn * places.rows < rows; turn++) {
        flight *const next = &flights[turn % STAGES];
        status = next->stage ? land(pipeline, places, next, GB_OK, error)
                             : gpu_stage_take(ordinal, GB_MAX(places.scratch, 1),
                                              GB_MAX(places.end, 1), &next->stage, error);
        if (status != GB_OK) break;
        next->first_row = turn * places.rows;
        next->rows = GB_MIN(places.rows, rows - next->first_row);
        status = depart(pipeline, places, next, error);
        if (turn == 0 && status == GB_OK)
            gpu_parallel_touch(pipeline->results, (size_t)rows * pipeline->result_bytes,
                               pipeline->threads);
    }
    for (int index = 0; index < STAGES; index++) {
        flight *const done = &flights[(turn + index) % STAGES];
        status = land(pipeline, places, done, status, error);
        gpu_stage_return(done->stage);
    }
    return status;
}

/* Works on the stream that produced the matrix, and so after it. */
static gb_status run_in_place(int32_t ordinal, const gpu_pipeline *pipeline, layout places,
                              gb_error *error) {
    const gb_matrix *const matrix = pipeline->matrix;
    const gpu_queue queue = {ordinal, matrix->stream};
    gpu_stage *stage = NULL;
    if (places.end > 0) GB_TRY(gpu_stage_take(ordinal, 0, places.end, &stage, error));

    gb_status status = GB_OK;
    for (int64_t row = 0; status == GB_OK && row < matrix->rows; row += places.rows) {
        const int64_t rows = GB_MIN(places.rows, matrix->rows - row);
        const gpu_chunk chunk = {queue, gpu_matrix_rows(matrix, row, rows), row,
                                 results_at(pipeline, row), stage ? stage->device : NULL};
        status = pipeline->task(pipeline->context, &chunk, error);
    }
    status = drain(queue, status, error);
    gpu_stage_return(stage);
    return status;
}

gb_status gpu_pipeline_run(const gb_device *device, const gpu_pipeline *pipeline, gb_error *error) {
    const layout places = lay_out(pipeline);
    return pipeline->matrix->space == GB_SPACE_HOST
               ? run_from_host(device->queue.ordinal, pipeline, places, error)
               : run_in_place(device->queue.ordinal, pipeline, places, error);
}
