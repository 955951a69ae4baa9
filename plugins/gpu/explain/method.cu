#include "explain/method.h"

#include "slots.h"

/* ---- Creating ------------------------------------------------------------------------------- */

static void copy_interactions(gb_method *self, gb_error *error) {
    const gb_interaction_plan *const plan = self->host.interactions;
    const size_t splits = self->host.shap_plan->trees[self->forest.tree_count].first_split;
    gb_interaction_plan *const copy = &self->interactions;
    copy->starts = tables_copy(&self->copies, plan->starts, splits + 1, error);
    copy->partners = tables_copy(&self->copies, plan->partners, plan->starts[splits], error);
    copy->cells = tables_copy(&self->copies, plan->cells, plan->cell_count, error);
    copy->cell_count = plan->cell_count;
}

static void copy_tables(gb_method *self, gb_error *error) {
    const gb_background_plan *const plan = self->host.background;
    const size_t count = plan->table_starts[self->forest.tree_count];
    const gb_table end = plan->tables[count];
    gb_background_plan *const copy = &self->background;
    copy->tables = tables_copy(&self->copies, plan->tables, count + 1, error);
    copy->questions = tables_copy(&self->copies, plan->questions, end.first_question, error);
    copy->slots = tables_copy(&self->copies, plan->slots, end.first_slot, error);
    copy->entries = tables_copy(&self->copies, plan->entries, end.rests, error);
}

static void copy_pairs(gb_method *self, gb_error *error) {
    const gb_background_plan *const plan = self->host.background;
    const size_t splits = self->host.shap_plan->trees[self->forest.tree_count].first_split;
    const size_t rows = plan->rows->rows, width = plan->stakes_width;
    gb_background_plan *const copy = &self->background;
    copy->pairs = tables_copy(&self->copies, plan->pairs, splits, error);
    copy->stakes = tables_copy(&self->copies, plan->stakes, width * width, error);
    copy->scores = tables_copy(&self->copies, plan->scores,
                               plan->scores ? rows * self->forest.outputs : 0, error);
    self->background_rows = *plan->rows;
    self->background_rows.values = tables_copy(&self->copies, (const double *)plan->rows->values,
                                               rows * self->forest.features, error);
}

static void copy_forest(gb_method *self, gb_error *error) {
    const gb_forest *const forest = self->host.forest;
    self->forest.trees = tables_copy(&self->copies, forest->trees, forest->tree_count, error);
    self->forest.nodes = tables_copy(&self->copies, forest->nodes, forest->node_count, error);
    self->forest.sets = tables_copy(&self->copies, forest->sets, forest->set_words, error);
    self->forest.intercepts =
        tables_copy(&self->copies, forest->intercepts, forest->outputs, error);
}

static gb_status prepare(gb_method *self, gb_device *device, gb_error *error) {
    const gb_method_plan *const plan = &self->host;
    if (plan->trails) {
        const uint32_t nodes = plan->forest->node_count;
        copy_forest(self, error);
        self->origins = tables_copy(&self->copies, plan->plan->origins, nodes, error);
        self->trails = tables_copy(&self->copies, plan->trails, nodes, error);
        return self->copies.status;
    }
    GB_TRY(gpu_shap_slots()->create(device, plan->forest, plan->plan, plan->shap_plan,
                                    &self->explainer, error));
    if (plan->interactions) {
        copy_interactions(self, error);
    } else {
        self->background = *plan->background;
        copy_tables(self, error);
        if (plan->background->pairs) copy_pairs(self, error);
        if (plan->background->scores) copy_forest(self, error);
    }
    return self->copies.status;
}

gb_status method_create(gb_device *device, const gb_method_job *job, gb_method **method,
                        gb_error *error) {
    gb_method *const made = (gb_method *)gb_plugin_host->allocate(1, sizeof *made);
    if (!made) return GB_OUT_OF_MEMORY(error);
    made->host = *job->plan;
    made->copies.device = device;
    made->forest = *job->forest;
    const gb_status status = prepare(made, device, error);
    if (status == GB_OK)
        *method = made;
    else
        method_destroy(made);
    return status;
}

void method_destroy(gb_method *method) {
    if (method->explainer) gpu_shap_slots()->destroy(method->explainer);
    tables_release(&method->copies);
    gb_plugin_host->release(method);
}

/* ---- Chunks --------------------------------------------------------------------------------- */

enum {
    TILE_BYTES = 16 << 20, /* The most that a tile should take for its rows, or for its parts. */
    BLOCKS_PER_PROCESSOR = 16,
    USUAL_TILES = 32, /* In a chunk of a large job. */
};

struct chunking {
    const gb_method *method;
    const gb_rows_job *job;
    method_sizes sizes;
    size_t left_bytes; /* For each tile. */
    float scale;
    method_task *task;
    const void *context;
};

static gb_status start_chunk(void *context, const gpu_chunk *chunk, gb_error *error) {
    const chunking *const call = (const chunking *)context;
    const gb_explainer *const explainer = call->method->explainer;
    method_chunk work = {chunk->queue, chunk->first_row};
    work.shap.matrix = chunk->matrix;
    work.shap.marker = gb_missing_marker(call->method->forest.missing, chunk->matrix.type);
    work.shap.first_tree = call->job->first_tree;
    work.shap.end_tree = call->job->end_tree;
    work.shap.tiles = (uint32_t)GB_DIVIDE_UP(chunk->matrix.rows, SHAP_TILE_ROWS);
    work.shap.scale = call->scale;
    work.shap.lefts = (tile_bits *)chunk->scratch;
    work.shap.values = (float *)chunk->results;
    work.tile_scratch = (char *)chunk->scratch + work.shap.tiles * call->left_bytes;
    work.row_scratch = work.tile_scratch + work.shap.tiles * call->sizes.tile;

    GB_TRY(gpu_clear(chunk->queue, chunk->results, chunk->matrix.rows * call->sizes.result, error));
    if (explainer) {
        if (explainer->tables.test_count == 0) return GB_OK;
        work.shap.tables = explainer->tables;
        GB_TRY(shap_decide(chunk->queue, &work.shap, error));
    }
    return call->task(call->context, &work, error);
}

gb_status method_for_chunks(const gb_method *method, const gb_rows_job *job, method_sizes sizes,
                            method_task *task, const void *context, float *values,
                            gb_error *error) {
    chunking call = {method, job, sizes, 0, 0, task, context};
    if (method->explainer) {
        call.left_bytes = method->explainer->tables.test_count * sizeof(tile_bits);
        call.scale = explainer_scale(method->explainer, job);
    }
    const size_t fitting = GB_DIVIDE_UP(TILE_BYTES, sizes.result + sizes.row);
    const size_t multiple = GB_MIN(fitting, (size_t)SHAP_TILE_ROWS);
    const gpu_pipeline pipeline = {job->matrix,
                                   job->threads,
                                   values,
                                   sizes.result,
                                   sizes.row + GB_DIVIDE_UP(call.left_bytes + sizes.tile, multiple),
                                   (int64_t)multiple,
                                   GPU_MOST_CHUNK_ROWS,
                                   start_chunk,
                                   &call};
    return gpu_pipeline_run(method->copies.device, &pipeline, error);
}

uint32_t method_parts(const gb_method *method, const gb_rows_job *job, uint64_t items,
                      size_t bytes) {
    const uint64_t tiles =
        GB_MIN(GB_DIVIDE_UP(job->matrix->rows, SHAP_TILE_ROWS), (int64_t)USUAL_TILES);
    const uint64_t blocks = (uint64_t)BLOCKS_PER_PROCESSOR * method->copies.device->processors;
    const uint64_t wished = GB_MIN(GB_DIVIDE_UP(blocks, tiles), items);
    const uint64_t parts = GB_MIN(wished, TILE_BYTES / (bytes + 1));
    return (uint32_t)GB_MAX(parts, 1);
}
