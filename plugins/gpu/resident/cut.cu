/* The cuts of a whole table. The sample is turned into a run of keys for each feature, a group of
 * features at a time. A sparse matrix's run has its stored values, and one key for all the rest.
 * If there are too few features to fill the device, their runs are sorted in parts, then merged. */
#include "resident/entries.h"
#include "resident/quantiles.h"
#include "resident/sort.h"
#include "runtime/pack.h"
#include "runtime/pipeline.h"

/* Enough to fill the device, in 128 MB. */
constexpr uint64_t GROUP_KEYS = 1 << 23;

/* Runs of this length repay merging, and the largest blocks. */
constexpr uint32_t LONG_RUN = 1 << 13, MOST_PARTS = 8;
constexpr uint32_t LONG_RUN_THREADS = GPU_MOST_THREADS, SHORT_RUN_THREADS = 128;

/* Every pointer is to the device. */
struct cut_arguments {
    gb_matrix matrix; /* Some of the rows; if it is dense, only the group's columns. */
    int64_t first_row;
    gb_selection sample;
    double marker;
    uint32_t bins;
    uint32_t first, end;    /* The group's features. */
    const uint64_t *starts; /* [feature]: of its run, if all the groups' followed each other. */
    uint32_t *stored;       /* [feature]: a sparse matrix's values so far. */
    uint64_t *keys, *spare; /* NULL while those are only counted. */
    uint32_t parts;
    gb_profile *profiles;
    double *cuts;
    uint64_t *used; /* Of `cuts`. */
};

GPU_INLINE uint64_t run_of(const cut_arguments &job, uint32_t feature) {
    return job.starts[feature] - job.starts[job.first];
}

GPU_KERNEL(GPU_WALKERS) void gather_keys(const cut_arguments job) {
    for (int64_t place = gpu_first_row(); place < job.sample.count; place += gpu_row_step()) {
        const int64_t row = job.sample.rows[place] - job.first_row;
        if (row < 0 || row >= job.matrix.rows) continue;
        const gpu_span span = gpu_entries_of(job.matrix, row);
        for (int64_t entry = span.first + gpu_lane(); entry < span.end; entry += GPU_WAVE) {
            const uint32_t feature =
                gpu_column_of(job.matrix, entry) + (job.stored ? 0 : job.first);
            if (feature < job.first || feature >= job.end) continue;
            const uint64_t index = job.stored ? gpu_atomic_add(&job.stored[feature], 1) : place;
            if (job.keys)
                job.keys[run_of(job, feature) + index] =
                    gpu_key_of(gpu_value_of(job.matrix, row, entry, job.marker));
        }
    }
}

GPU_INLINE gpu_sample sample_of(const cut_arguments &job, uint32_t feature) {
    const uint64_t run = run_of(job, feature);
    return {job.keys + run, job.spare + run, (uint32_t)(run_of(job, feature + 1) - run),
            job.sample.count, gpu_key_of(gb_absent_value(job.marker))};
}

GPU_INLINE uint32_t part_start(const cut_arguments &job, const gpu_sample &sample, uint32_t part) {
    return (uint32_t)((uint64_t)sample.length * part / job.parts);
}

GPU_KERNEL_AT(GPU_SORTERS, 2) void sort_parts(const cut_arguments job) {
    for (uint32_t task = gpu_block(); task < (job.end - job.first) * job.parts;
         task += gpu_blocks()) {
        const uint32_t feature = job.first + task / job.parts, part = task % job.parts;
        const gpu_sample sample = sample_of(job, feature);
        const uint32_t first = part_start(job, sample, part),
                       end = part_start(job, sample, part + 1);
        const bool adds_key = job.stored && job.stored[feature] < end;
        if (adds_key && gpu_thread() == 0) sample.keys[end - 1] = sample.many;
        uint64_t *const keys = sample.keys + first;
        const uint64_t *const sorted = gpu_sort(keys, sample.spare + first, end - first, 0);
        for (uint32_t index = gpu_thread(); sorted != keys && index < end - first;
             index += GPU_SORTERS)
            keys[index] = sorted[index];
    }
}

GPU_INLINE uint32_t count_below(const uint64_t *keys, uint32_t count, uint64_t bound) {
    uint32_t below = 0;
    for (; count > 0; count /= 2)
        below += keys[below + count / 2] < bound ? count - count / 2 : 0;
    return below;
}

/* A thread finds one key's place in `spare`. Of equal keys, those of earlier parts come first. */
GPU_KERNEL(GPU_WALKERS) void merge_parts(const cut_arguments job) {
    const uint32_t blocks = gpu_blocks() / (job.end - job.first);
    const gpu_sample sample = sample_of(job, job.first + gpu_block() / blocks);
    const uint32_t index = gpu_block() % blocks * GPU_WALKERS + gpu_thread();
    if (index >= sample.length) return;
    const uint64_t key = sample.keys[index];
    uint32_t place = 0;
    for (uint32_t part = 0, first = 0, end; part < job.parts; part++, first = end) {
        end = part_start(job, sample, part + 1);
        place += index >= first && index < end
                     ? index - first
                     : count_below(sample.keys + first, end - first, key + (index >= end));
    }
    sample.spare[place] = key;
}

GPU_KERNEL(GPU_MOST_THREADS) void cut_features(const cut_arguments job) {
    for (uint32_t feature = job.first + gpu_block(); feature < job.end; feature += gpu_blocks())
        gpu_profile(sample_of(job, feature), job.bins, job.cuts, job.used, &job.profiles[feature]);
}

struct cutting {
    const gb_device *device;
    const gb_cut_job *given;
    gpu_queue queue;
    uint32_t features;
    uint32_t *stored; /* The host's copies. */
    uint64_t *starts;
    double *cuts;
    cut_arguments job;
};

static gb_status gather_chunk(void *context, const gpu_chunk *chunk, gb_error *error) {
    cut_arguments job = *(const cut_arguments *)context;
    job.matrix = chunk->matrix;
    job.first_row = chunk->first_row;
    return gpu_launch(chunk->queue, gather_keys, gpu_walking_shape(job.sample.count), job, error);
}

static gb_status gather(cutting *self, gb_error *error) {
    gb_matrix group = *self->given->matrix;
    if (!group.row_starts) {
        group.values = (const char *)group.values +
                       self->job.first * group.column_stride * (int64_t)gpu_value_bytes(&group);
        group.columns = self->job.end - self->job.first;
    }
    gpu_pipeline pipeline = {};
    pipeline.matrix = &group;
    pipeline.threads = self->given->threads;
    pipeline.task = gather_chunk;
    pipeline.context = &self->job;
    GB_TRY(gpu_wait(self->queue, error));
    return gpu_pipeline_run(self->device, &pipeline, error);
}

static gb_status count_stored(cutting *self, gb_error *error) {
    const size_t bytes = self->features * sizeof *self->stored;
    self->stored = (uint32_t *)gb_plugin_host->allocate(bytes, 1);
    if (!self->stored) return GB_OUT_OF_MEMORY(error);
    GB_TRY(gpu_allocate_zeros(self->queue, bytes, &self->job.stored, error));
    GB_TRY(gather(self, error));
    GB_TRY(gpu_download(self->queue, self->stored, self->job.stored, bytes, error));
    return gpu_clear(self->queue, self->job.stored, bytes, error);
}

static gb_status make_room(cutting *self, gb_error *error) {
    cut_arguments *const job = &self->job;
    const size_t features = self->features;
    self->starts = (uint64_t *)gb_plugin_host->allocate(features + 1, sizeof *self->starts);
    if (!self->starts) return GB_OUT_OF_MEMORY(error);
    uint64_t most_cuts = 0;
    for (size_t feature = 0; feature < features; feature++) {
        const uint32_t rows = job->sample.count;
        const uint32_t length = self->stored ? GB_MIN(self->stored[feature] + 1, rows) : rows;
        self->starts[feature + 1] = self->starts[feature] + length;
        most_cuts += GB_MIN(length, job->bins) - 1;
    }
    const size_t keys = GB_MIN(self->starts[features], GB_MAX(GROUP_KEYS, job->sample.count));
    const size_t bytes = 2 * keys * sizeof *job->keys + features * sizeof *job->profiles +
                         most_cuts * sizeof *job->cuts;
    GB_TRY(gpu_allocate(self->queue, bytes, &job->keys, error));
    job->spare = job->keys + keys;
    job->profiles = (gb_profile *)(job->spare + keys);
    job->cuts = (double *)(job->profiles + features);
    GB_TRY(gpu_allocate_zeros(self->queue, sizeof *job->used, &job->used, error));
    return gpu_allocate_copy(self->queue, self->starts, (features + 1) * sizeof *self->starts,
                             &job->starts, error);
}

static gb_status cut_group(const cutting *self, cut_arguments job, gb_error *error) {
    const uint32_t features = job.end - job.first;
    const bool are_long =
        self->starts[job.end] - self->starts[job.first] >= (uint64_t)LONG_RUN * features;
    const uint32_t share = GB_MIN(self->device->processors / features, MOST_PARTS);
    job.parts = are_long ? GB_MAX(share, 1) : 1;
    GB_TRY(
        gpu_launch(self->queue, sort_parts, gpu_sorting_shape(features * job.parts), job, error));
    if (job.parts > 1) {
        const vendor_shape merging = {features * gpu_blocks_for(job.sample.count, GPU_WALKERS),
                                      GPU_WALKERS};
        GB_TRY(gpu_launch(self->queue, merge_parts, merging, job, error));
        job.keys = self->job.spare;
        job.spare = self->job.keys;
    }
    const uint32_t threads = are_long ? LONG_RUN_THREADS : SHORT_RUN_THREADS;
    const vendor_shape shape = {gpu_sorting_shape(features).blocks, threads, GPU_SUM_BYTES};
    return gpu_launch(self->queue, cut_features, shape, job, error);
}

static gb_status cut_groups(cutting *self, gb_error *error) {
    cut_arguments *const job = &self->job;
    for (job->first = 0; job->first < self->features; job->first = job->end) {
        const uint64_t limit = self->starts[job->first] + (job->spare - job->keys);
        for (job->end = job->first;
             job->end < self->features && self->starts[job->end + 1] <= limit;)
            job->end++;
        GB_TRY(gather(self, error));
        GB_TRY(cut_group(self, *job, error));
    }
    return GB_OK;
}

static gb_status cut(cutting *self, gb_profile *profiles, gb_error *error) {
    const cut_arguments *const job = &self->job;
    if (self->given->matrix->row_starts) GB_TRY(count_stored(self, error));
    GB_TRY(make_room(self, error));
    GB_TRY(cut_groups(self, error));

    uint64_t used;
    GB_TRY(gpu_download(self->queue, &used, job->used, sizeof used, error));
    self->cuts = (double *)gb_plugin_host->allocate(used, sizeof *self->cuts);
    if (!self->cuts) return GB_OUT_OF_MEMORY(error);
    GB_TRY(gpu_download(self->queue, self->cuts, job->cuts, used * sizeof *self->cuts, error));
    return gpu_download(self->queue, profiles, job->profiles, self->features * sizeof *profiles,
                        error);
}

gb_status gpu_cut(gb_device *device, const gb_cut_job *job, gb_profile *profiles, double **cuts,
                  gb_error *error) {
    const gb_matrix *const matrix = job->matrix;
    cutting self = {device, job, device->queue, (uint32_t)matrix->columns};
    cut_arguments *const own = &self.job;
    *own = {{},        0, job->sample,  gb_missing_marker(job->missing, matrix->type),
            job->bins, 0, self.features};
    GB_TRY(gpu_allocate_copy(self.queue, job->sample.rows, job->sample.count * sizeof(uint32_t),
                             &own->sample.rows, error));
    const gb_status status = cut(&self, profiles, error);

    const void *const arrays[] = {own->sample.rows, own->starts, own->stored, own->used, own->keys};
    for (const void *const array : arrays)
        gpu_release(self.queue, (void *)array);
    gb_plugin_host->release(self.stored);
    gb_plugin_host->release(self.starts);
    if (status == GB_OK) *cuts = self.cuts;
    if (status != GB_OK) gb_plugin_host->release(self.cuts);
    return status;
}
