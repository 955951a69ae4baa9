#include "runtime/pack.h"

#include "runtime/queue.h"

#include <stdlib.h>

enum { PIECE_BYTES = 128 << 10, PAGE_BYTES = 4 << 10, HUGE_PAGE_BYTES = 2 << 20 };

/* The source is a series of lines, each of `length` items. Strides are in bytes. */
typedef struct packing {
    char *target;
    const char *source;
    int64_t item_bytes, items, length;
    int64_t item_stride, line_stride;
} packing;

static void copy_run(const packing *job, char *target, const char *source, int64_t count) {
    if (job->item_stride == job->item_bytes) {
        memcpy(target, source, (size_t)(count * job->item_bytes));
    } else if (job->item_bytes == sizeof(float)) {
        for (int64_t item = 0; item < count; item++)
            memcpy(target + item * sizeof(float), source + item * job->item_stride, sizeof(float));
    } else {
        for (int64_t item = 0; item < count; item++)
            memcpy(target + item * sizeof(double), source + item * job->item_stride,
                   sizeof(double));
    }
}

static void copy_piece(void *context, int64_t piece, int32_t worker) {
    (void)worker;
    const packing *const job = context;
    const int64_t piece_items = PIECE_BYTES / job->item_bytes;
    const int64_t end = GB_MIN((piece + 1) * piece_items, job->items);
    for (int64_t item = piece * piece_items; item < end;) {
        const int64_t line = item / job->length, place = item % job->length;
        const int64_t count = GB_MIN(job->length - place, end - item);
        copy_run(job, job->target + item * job->item_bytes,
                 job->source + line * job->line_stride + place * job->item_stride, count);
        item += count;
    }
}

static void copy_all(packing job, int32_t threads) {
    if (job.line_stride == job.length * job.item_stride) job.length = job.items;
    const int64_t pieces = GB_DIVIDE_UP(job.items * job.item_bytes, PIECE_BYTES);
    if (pieces == 1) copy_piece(&job, 0, 0);
    if (pieces > 1) gb_plugin_host->parallel_for(threads, pieces, copy_piece, &job);
}

gb_matrix gpu_matrix_rows(const gb_matrix *matrix, int64_t first_row, int64_t rows) {
    gb_matrix view = {.size = sizeof view};
    gb_sized_copy(&view, matrix);
    if (view.row_starts)
        view.row_starts += first_row;
    else
        view.values = (const char *)matrix->values +
                      first_row * matrix->row_stride * (int64_t)gpu_value_bytes(matrix);
    view.rows = rows;
    return view;
}

gb_matrix gpu_pack(const gb_matrix *source, void *target, int32_t threads) {
    const int64_t bytes = (int64_t)gpu_value_bytes(source);
    const bool by_rows = llabs(source->column_stride) <= llabs(source->row_stride);
    copy_all((packing){target, source->values, bytes, source->rows * source->columns,
                       by_rows ? source->columns : source->rows,
                       bytes * (by_rows ? source->column_stride : source->row_stride),
                       bytes * (by_rows ? source->row_stride : source->column_stride)},
             threads);

    gb_matrix packed = *source;
    packed.values = target;
    packed.row_stride = by_rows ? source->columns : 1;
    packed.column_stride = by_rows ? 1 : source->rows;
    return packed;
}

void gpu_parallel_copy(void *target, const void *source, size_t bytes, int32_t threads) {
    copy_all((packing){target, source, 1, (int64_t)bytes, (int64_t)bytes, 1, 0}, threads);
}

/* Offsets are counted from the start of the huge page that the memory begins in. */
typedef struct touching {
    char *memory;
    size_t start, end;
} touching;

static void touch_huge_page(void *context, int64_t page, int32_t worker) {
    (void)worker;
    const touching *const job = context;
    const size_t first = (size_t)page * HUGE_PAGE_BYTES;
    const size_t end = GB_MIN(first + HUGE_PAGE_BYTES, job->end);
    for (size_t offset = GB_MAX(first, job->start); offset < end; offset += PAGE_BYTES)
        job->memory[offset - job->start] = 0;
}

void gpu_parallel_touch(void *memory, size_t bytes, int32_t threads) {
    if (bytes <= HUGE_PAGE_BYTES) return;
    const size_t start = (uintptr_t)memory % HUGE_PAGE_BYTES;
    touching job = {memory, start, start + bytes};
    gb_plugin_host->parallel_for(threads, (int64_t)GB_DIVIDE_UP(job.end, HUGE_PAGE_BYTES),
                                 touch_huge_page, &job);
}
