#include "train/attempt.h"

#include "gb_float_mode.h"
#include "workers/team.h"

typedef struct attempts {
    const gb_session_request *request;
    gb_session_task *task;
    void *context;
    gb_memento memento;
} attempts;

/* A team that has been abandoned makes no more exchanges. */
static bool outlives_failure(const gb_workers *team) {
    return team->count == 1 || !team->abandon;
}

static gb_status try_once(attempts *self, bool *gave_way, gb_error *error) {
    const gb_workers *const team = &self->request->dataset->labels.team;
    const gb_float_mode mode = gb_float_mode_enter();
    gb_session session;
    gb_status status = gb_session_open(&session, self->request, &self->memento, error);
    if (status == GB_OK) status = self->task(&session, self->context, error);
    *gave_way = outlives_failure(team) && gb_session_gives_way(&session, status, error);
    gb_session_close(&session);
    gb_float_mode_leave(mode);
    return gb_team_agree(team, status, error);
}

/* Workers all begin again if one has to, and each gives way at most once. */
gb_status gb_attempt(const gb_session_request *request, gb_session_task *task, void *context,
                     gb_error *error) {
    const gb_workers *const team = &request->dataset->labels.team;
    attempts self = {request, task, context};
    for (;;) {
        bool again;
        const gb_status status = try_once(&self, &again, error);
        if (status != GB_ERROR_MEMORY || !outlives_failure(team)) return status;
        gb_error later;
        if (gb_team_any(team, &again, &later) != GB_OK || !again) return status;
    }
}
