/* Interventional values, an output at a time: what the tables are worth, plus the pairs. The blocks
 * of a tile share out the tables, and add to the same totals in fixed point. */
#include "explain/pairs.h"
#include "explain/tile.h"

enum { LEAST_PART_TABLES = 16 };

struct intervention {
    shap_job shap; /* Its totals are [slot][row], and zeros at first. */
    gb_background_plan plan;
    uint32_t result;
    gb_ranks tables;
    const double *pair_totals; /* As pairs_launch leaves them. */
    uint32_t pair_parts;
    double background_rows;
};

GPU_KERNEL(THREADS) void look_up_tables(intervention job) {
    const size_t row = tile_row(job.shap), rows = job.shap.matrix.rows;
    if (row >= rows) return;
    const uint32_t *const lefts = tile_lefts(job.shap);
    const gb_ranks share = tile_part(job.shap, job.tables);
    for (uint32_t index = share.first; index < share.end; index++) {
        const gb_table table = job.plan.tables[index], next = job.plan.tables[index + 1];
        uint32_t pattern = 0;
        for (uint32_t at = table.first_question; at < next.first_question; at++) {
            const gb_question question = gpu_load_pair(&job.plan.questions[at]);
            const uint32_t if_left = question.if_left, if_right = question.if_right;
            pattern |= tile_goes_left(lefts, question.test) ? if_left : if_right;
        }
        const float total = job.plan.entries[table.totals + pattern];
        for (uint32_t at = table.first_slot, bit = 2; at < next.first_slot; at++, bit *= 2) {
            const float value = total - job.plan.entries[table.rests + (pattern | bit)];
            if (value != 0)
                total_add(&job.shap.totals[job.plan.slots[at] * rows + row],
                          value * job.shap.scale);
        }
    }
}

GPU_KERNEL(THREADS) void write_interventions(intervention job) {
    const shap_tables &tables = job.shap.tables;
    const size_t rows = job.shap.matrix.rows, index = (size_t)gpu_block() * THREADS + gpu_thread();
    const size_t slot = index / rows, row = index % rows;
    if (slot >= tables.shap.slot_count) return;
    const size_t first = ((size_t)job.result * tables.shap.slot_count + slot) * job.pair_parts;
    double pairs = 0;
    for (size_t part = first; part < first + job.pair_parts; part++)
        pairs += job.pair_totals[part * rows + row];
    const double looked_up = (double)(int64_t)job.shap.totals[index] / job.shap.scale;
    const size_t entry = row * tables.features + tables.shap.features[slot];
    job.shap.values[entry * job.plan.results + job.result] =
        (float)(looked_up + pairs / job.background_rows);
}

/* ---- The slot ------------------------------------------------------------------------------- */

struct intervention_call {
    const gb_method *method;
    const gb_rows_job *job;
    const double *labels;
    uint32_t pair_parts;
};

static gb_status finish_result(const intervention_call *call, gpu_queue queue, intervention job,
                               gb_error *error) {
    const gb_method_plan *const host = &call->method->host;
    const gb_ranks ranks =
        gb_plan_ranks(host->plan, job.result, job.shap.first_tree, job.shap.end_tree);
    job.tables = {host->background->table_starts[ranks.first],
                  host->background->table_starts[ranks.end]};
    const uint32_t count = job.tables.end - job.tables.first;
    job.shap.parts = method_parts(call->method, call->job, count / LEAST_PART_TABLES, 0);

    const size_t totals = (size_t)job.shap.matrix.rows * host->shap_plan->slot_count;
    GB_TRY(gpu_clear(queue, job.shap.totals, totals * sizeof *job.shap.totals, error));
    if (count > 0) GB_TRY(gpu_launch(queue, look_up_tables, tile_shape(job.shap, 0), job, error));
    return gpu_launch(queue, write_interventions,
                      {gpu_blocks_for(totals, THREADS), THREADS, 0, false}, job, error);
}

/* The scratch holds the totals, then the labels, then what the pairs need. */
static gb_status intervene_chunk(const void *context, const method_chunk *chunk, gb_error *error) {
    const intervention_call *const call = (const intervention_call *)context;
    const gb_method *const method = call->method;
    const size_t rows = chunk->shap.matrix.rows;
    intervention job = {chunk->shap, method->background};
    job.shap.totals = (uint64_t *)chunk->row_scratch;
    double *const labels = (double *)(job.shap.totals + rows * job.shap.tables.shap.slot_count);
    job.pair_totals = labels + rows;
    job.pair_parts = call->pair_parts;
    job.background_rows = (double)method->host.background->rows->rows;

    if (call->labels)
        GB_TRY(gpu_upload(chunk->queue, labels, call->labels + chunk->first_row,
                          rows * sizeof *labels, error));
    if (call->pair_parts > 0)
        GB_TRY(pairs_launch(method, chunk, call->pair_parts, call->labels ? labels : NULL,
                            (char *)(labels + rows), error));
    for (; job.result < job.plan.results; job.result++)
        GB_TRY(finish_result(call, chunk->queue, job, error));
    return GB_OK;
}

gb_status interventional_run(gb_method *method, const gb_rows_job *job, const double *labels,
                             float *values, gb_error *error) {
    const gb_background_plan *const plan = method->host.background;
    const size_t member_bytes = pairs_member_bytes(method);
    const size_t tile_bytes = GB_MIN(job->matrix->rows, (int64_t)THREADS) * member_bytes;
    const intervention_call call = {
        method, job, labels,
        plan->pairs ? method_parts(method, job, plan->rows->rows, tile_bytes) : 0};
    const size_t total_bytes = method->host.shap_plan->slot_count * sizeof(uint64_t);
    const method_sizes sizes = {(size_t)method->forest.features * plan->results * sizeof *values,
                                total_bytes + sizeof *labels + call.pair_parts * member_bytes, 0};
    return method_for_chunks(method, job, sizes, intervene_chunk, &call, values, error);
}
