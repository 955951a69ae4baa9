#include "train/booster.h"

#include "base/memory.h"
#include "gb_objective.h"
#include "train/streams.h"
#include "workers/team.h"

gb_status gb_booster_open(gb_booster *booster, const gb_session *session, const gb_sheet *sheet,
                          gb_error *error) {
    const gb_dataset *const dataset = session->training.dataset;
    const size_t outputs = session->problem.outputs,
                 cells = outputs * session->training.binned->job.rows;
    *booster = (gb_booster){.session = session, .sheet = sheet};
    const gb_memory_slots *const memory = sheet->site.table->memory;
    gb_device *const device = sheet->site.device;
    GB_TRY(memory->allocate(device, cells * sizeof(gb_gradient), &booster->gradients, error));
    GB_TRY(memory->allocate(device, outputs * sizeof(gb_magnitudes), &booster->magnitudes, error));
    if (gb_objective_is_scaled(session->problem.objective->loss))
        GB_TRY(memory->allocate(device, outputs * sizeof(double), &booster->scales, error));
    return gb_growing_open(&booster->growing, device, dataset, session->training.binned,
                           &session->params, session->problem.outputs, error);
}

static gb_status measure_scales(const gb_booster *self, gb_error *error) {
    const gb_sheet *const sheet = self->sheet;
    gb_metric_job job = {.metric = GB_METRIC_ROOT_ERROR, .loss = &self->session->problem.loss};
    for (; job.output < sheet->examples.outputs; job.output++) {
        double total;
        GB_TRY(gb_sheet_total(sheet, job, &total, error));
        const double scale = gb_residual_scale(total / sheet->weight);
        GB_TRY(gb_site_upload(&sheet->site, self->scales, job.output * sizeof scale, &scale,
                              sizeof scale, error));
    }
    return GB_OK;
}

/* Every worker rounds its derivatives by the same scale. */
static gb_status add_up_magnitudes(gb_booster *self, gb_error *error) {
    const gb_site *const site = &self->sheet->site;
    const size_t bytes = self->sheet->examples.outputs * sizeof *self->counts;
    if (!self->counts) self->counts = gb_allocate(bytes, 1);
    if (!self->counts) return GB_OUT_OF_MEMORY(error);
    memset(self->counts, 0, bytes);
    if (self->sheet->examples.rows > 0)
        GB_TRY(gb_site_download(site, self->magnitudes, 0, self->counts, bytes, error));
    GB_TRY(gb_team_sum(gb_sheet_team(self->sheet), self->counts, bytes / sizeof(int64_t), error));
    return gb_site_upload(site, self->magnitudes, 0, self->counts, bytes, error);
}

/* In Cox's model every row depends on every other, so each worker differentiates all of them and
 * keeps its own. There is one output. */
static gb_status differentiate_whole(gb_booster *self, gb_gradient_job job, gb_error *error) {
    const gb_site *const site = &self->sheet->site;
    const gb_examples *const own = &self->sheet->examples;
    const gb_sheet *all;
    GB_TRY(gb_whole_update(&self->whole, self->sheet, &all, error));
    if (!self->whole_gradients)
        GB_TRY(site->table->memory->allocate(site->device, all->examples.rows * sizeof(gb_gradient),
                                             &self->whole_gradients, error));
    job.examples = &all->examples;
    job.gradients = self->whole_gradients;
    GB_TRY(site->table->objective->gradients(site->device, &job, error));
    if (own->rows == 0) return GB_OK;

    const size_t bytes = own->rows * sizeof(gb_gradient);
    void *const part = gb_allocate(bytes, 1);
    if (!part) return GB_OUT_OF_MEMORY(error);
    gb_status status = gb_site_download(site, job.gradients, own->first_row * sizeof(gb_gradient),
                                        part, bytes, error);
    if (status == GB_OK) status = gb_site_upload(site, self->gradients, 0, part, bytes, error);
    gb_release(part);
    return status;
}

/* Without rows, the blank one keeps its derivatives of zero. */
static gb_status differentiate_own(gb_booster *self, const gb_gradient_job *job, gb_error *error) {
    const gb_session *const session = self->session;
    const gb_site *const site = &self->sheet->site;
    if (self->scales && !session->options.objective) GB_TRY(measure_scales(self, error));
    if (self->sheet->examples.rows == 0) return GB_OK;
    if (!session->options.objective)
        return site->table->objective->gradients(site->device, job, error);
    return gb_custom_differentiate(&self->custom, &session->options, session->training.dataset,
                                   self->sheet, job, error);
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
    if (gb_session_team(session)->count == 1) return differentiate_own(self, &job, error);
    if (job.objective == GB_OBJECTIVE_COX && !session->options.objective)
        return differentiate_whole(self, job, error);
    GB_TRY(differentiate_own(self, &job, error));
    return add_up_magnitudes(self, error);
}

gb_status gb_booster_round(gb_booster *booster, uint32_t number, const gb_follower *followers,
                           uint32_t follower_count, gb_error *error) {
    GB_TRY(differentiate(booster, number, error));
    const gb_round round = {
        number,    booster->gradients, booster->magnitudes, booster->sheet->sums,
        followers, follower_count};
    return gb_growing_round(&booster->growing, &round, error);
}

void gb_booster_close(gb_booster *booster) {
    if (!booster->sheet) return;
    const gb_site *const site = &booster->sheet->site;
    gb_growing_close(&booster->growing);
    gb_custom_clear(&booster->custom);
    gb_whole_clear(&booster->whole);
    gb_release(booster->counts);
    gb_buffer *const buffers[] = {booster->gradients, booster->magnitudes, booster->scales,
                                  booster->whole_gradients};
    for (size_t i = 0; i < GB_COUNT_OF(buffers); i++)
        if (buffers[i]) site->table->memory->release(site->device, buffers[i]);
    *booster = (gb_booster){0};
}
