#include "report/digest.h"

#include "base/memory.h"
#include "gb_random.h"
#include "gb_route.h"
#include "gb_support.h"

#include <math.h>

enum { SAMPLE_BYTES = 64 << 20, MOST_SAMPLED_OF_SEVERAL = 400 };

gb_status digest_create(digest *summary, const gb_model_info *model, const double *bases,
                        gb_error *error) {
    const size_t features = model->forest->features, outputs = model->forest->outputs;
    const size_t row_bytes =
        features * sizeof(double) + outputs * (features * sizeof(float) + sizeof(specimen));
    const size_t wanted = outputs > 1 ? MOST_SAMPLED_OF_SEVERAL : MOST_SAMPLED;
    const size_t most = GB_MIN(wanted, GB_DIVIDE_UP(SAMPLE_BYTES, row_bytes));
    const size_t sampled = most * outputs, extreme = 2 * outputs;
    *summary = (digest){model, bases, features, outputs, .most_sampled = most};
    summary->magnitudes = gb_allocate(outputs + 1, features * sizeof(double));
    summary->sample = gb_allocate(sampled + extreme, sizeof(specimen));
    summary->value_store = gb_allocate(most + extreme, features * sizeof(double));
    summary->share_store = gb_allocate(sampled + extreme, features * sizeof(float));
    if (!summary->magnitudes || !summary->sample || !summary->value_store || !summary->share_store)
        return GB_OUT_OF_MEMORY(error);

    summary->highest = summary->sample + sampled;
    summary->lowest = summary->highest + outputs;
    for (size_t i = 0; i < sampled + extreme; i++) {
        const size_t place = i < sampled ? i % most : most + i - sampled;
        summary->sample[i].values = summary->value_store + place * features;
        summary->sample[i].shares = summary->share_store + i * features;
    }
    return GB_OK;
}

void digest_destroy(digest *summary) {
    gb_release(summary->magnitudes);
    gb_release(summary->sample);
    gb_release(summary->value_store);
    gb_release(summary->share_store);
}

static void copy_values(const digest *summary, const gb_matrix *batch, size_t row, double *values) {
    const double missing = summary->model->forest->missing;
    if (!batch->row_starts) {
        for (size_t i = 0; i < summary->features; i++)
            values[i] = gb_matrix_at(batch, (int64_t)row, (int64_t)i, missing);
        return;
    }
    for (size_t i = 0; i < summary->features; i++)
        values[i] = summary->model->absent_is_missing || missing == 0 ? NAN : 0;
    const double *const stored = batch->values;
    for (int64_t entry = batch->row_starts[row]; entry < batch->row_starts[row + 1]; entry++)
        values[batch->indices[entry]] = stored[entry] == missing ? NAN : stored[entry];
}

static double start_of(const digest *summary, const scoring *job, size_t row, size_t output) {
    return summary->bases[output] + scoring_offset(job, row, output);
}

static void keep(const digest *summary, const scoring *job, size_t row, size_t output,
                 double result, specimen *kept) {
    const table_reader *const input = &job->table->input;
    kept->row = job->rows_before + row + 1;
    kept->start = start_of(summary, job, row, output);
    kept->result = result;
    if (job->kept->count > 0) {
        const size_t slot = (size_t)input->columns[job->kept->items[0]].text_slot;
        kept->name = excerpt_of(job->texts[row * input->text_slots + slot]);
    }
    copy_values(summary, &job->batch, row, kept->values);
    const float *const shares = scoring_results(job, row);
    for (size_t i = 0; i < summary->features; i++)
        kept->shares[i] = shares[i * summary->outputs + output];
}

/* Returns the row's result. */
static double add_magnitudes(digest *summary, const scoring *job, size_t row, size_t output) {
    const float *const shares = scoring_results(job, row);
    double *const own = summary->magnitudes + output * summary->features;
    double *const overall = summary->magnitudes + summary->outputs * summary->features;
    double result = start_of(summary, job, row, output);
    for (size_t i = 0; i < summary->features; i++) {
        const double share = shares[i * summary->outputs + output];
        result += share;
        own[i] += fabs(share);
        overall[i] += fabs(share);
    }
    return result;
}

/* The sample is a reservoir: the nth row takes a place in it with a chance of its size in n. */
void digest_add(digest *summary, const scoring *job) {
    for (size_t row = 0; row < (size_t)job->batch.rows; row++) {
        const uint64_t seen = summary->rows++;
        const uint64_t place =
            seen < summary->most_sampled ? summary->sampled++ : gb_random(1, seen) % (seen + 1);
        for (size_t output = 0; output < summary->outputs; output++) {
            const double result = add_magnitudes(summary, job, row, output);
            if (seen == 0 || result > summary->highest[output].result)
                keep(summary, job, row, output, result, &summary->highest[output]);
            if (seen == 0 || result < summary->lowest[output].result)
                keep(summary, job, row, output, result, &summary->lowest[output]);
            if (place < summary->most_sampled)
                keep(summary, job, row, output, result,
                     &summary->sample[output * summary->most_sampled + place]);
        }
    }
}
