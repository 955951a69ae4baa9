#include "train/booster.h"

#include "gb_objective.h"
#include "train/streams.h"

gb_status gb_booster_open(gb_booster *booster, const gb_session *session, const gb_sheet *sheet,
                          gb_error *error) {
    const gb_dataset *const dataset = session->training.dataset;
    const size_t outputs = session->problem.outputs, cells = outputs * sheet->examples.rows;
    *booster = (gb_booster){
        .session = session,
        .sheet = sheet,
        .harvest = {.outputs = session->problem.outputs},
    };
    const gb_memory_slots *const memory = sheet->site.table->memory;
    gb_device *const device = sheet->site.device;
    GB_TRY(memory->allocate(device, cells * sizeof(gb_gradient), &booster->gradients, error));
    GB_TRY(memory->allocate(device, outputs * sizeof(gb_magnitudes), &booster->magnitudes, error));
    if (gb_objective_is_scaled(session->problem.objective->loss))
        GB_TRY(memory->allocate(device, outputs * sizeof(double), &booster->scales, error));
    return gb_growing_open(&booster->growing, device, dataset, session->training.binned,
                           &session->params, &booster->harvest, error);
}

static gb_status measure_scales(const gb_booster *self, gb_error *error) {
    const gb_sheet *const sheet = self->sheet;
    gb_metric_job job = {.metric = GB_METRIC_ROOT_ERROR, .loss = &self->session->problem.loss};
    for (; job.output < sheet->examples.outputs; job.output++) {
        double total;
        GB_TRY(gb_sheet_total(sheet, job, &total, error));
        const double scale = gb_residual_scale(total / sheet->weight);
        GB_TRY(sheet->site.table->memory->upload(sheet->site.device, self->scales,
                                                 job.output * sizeof scale, &scale, sizeof scale,
                                                 error));
    }
    return GB_OK;
}

static gb_status differentiate(gb_booster *self, uint32_t number, gb_error *error) {
    const gb_session *const session = self->session;
    const gb_site *const site = &self->sheet->site;
    const gb_gradient_job job = {
        .size = sizeof job,
        .threads = site->threads,
        .objective = session->problem.objective->loss,
        .examples = &self->sheet->examples,
        .loss = &session->problem.loss,
        .key = gb_random(gb_stream_key(&session->params, GB_STREAM_PAIRS), number),
        .scales = self->scales,
        .gradients = self->gradients,
        .magnitudes = self->magnitudes,
    };
    if (session->options.objective)
        return gb_custom_differentiate(&self->custom, &session->options, session->training.dataset,
                                       self->sheet, &job, error);
    if (self->scales) GB_TRY(measure_scales(self, error));
    return site->table->objective->gradients(site->device, &job, error);
}

gb_status gb_booster_round(gb_booster *booster, uint32_t number, const gb_follower *followers,
                           uint32_t follower_count, gb_error *error) {
    GB_TRY(differentiate(booster, number, error));
    const gb_round round = {number,
                            booster->sheet->examples.outputs,
                            booster->gradients,
                            booster->magnitudes,
                            booster->sheet->sums,
                            followers,
                            follower_count};
    return gb_growing_round(&booster->growing, &round, error);
}

gb_status gb_booster_trees(gb_booster *booster, gb_forest *trees, gb_error *error) {
    GB_TRY(gb_growing_flush(&booster->growing, error));
    const gb_harvest *const harvest = &booster->harvest;
    *trees = (gb_forest){.tree_count = (uint32_t)harvest->tree_count,
                         .trees = harvest->trees,
                         .nodes = harvest->nodes,
                         .sets = harvest->sets};
    return GB_OK;
}

void gb_booster_close(gb_booster *booster) {
    if (!booster->sheet) return;
    const gb_site *const site = &booster->sheet->site;
    gb_growing_close(&booster->growing);
    gb_harvest_clear(&booster->harvest);
    gb_custom_clear(&booster->custom);
    gb_buffer *const buffers[] = {booster->gradients, booster->magnitudes, booster->scales};
    for (size_t i = 0; i < GB_COUNT_OF(buffers); i++)
        if (buffers[i]) site->table->memory->release(site->device, buffers[i]);
    *booster = (gb_booster){0};
}
