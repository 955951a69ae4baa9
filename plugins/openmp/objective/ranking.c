/* A thread takes a few whole groups through all the passes. With a group to itself it can merge in
 * order, and work out each pair once for both of its rows. */
#include "gb_host_memory.h"
#include "gb_objective.h"
#include "objective/slots.h"
#include "team.h"

enum { TASK_ROWS = 2048 };

static void merge_runs(const gb_view *view, uint32_t side, gb_places first, gb_places second) {
    uint32_t a = first.first, b = second.first, to = a;
    while (a < first.end && b < second.end) {
        const uint32_t takes_second = gb_rank_precedes(view, side, b, a);
        gb_rank_move(view, side, a + ((b - a) & -takes_second), to++);
        a += 1 - takes_second;
        b += takes_second;
    }
    while (a < first.end)
        gb_rank_move(view, side, a++, to++);
    while (b < second.end)
        gb_rank_move(view, side, b++, to++);
}

static void merge_groups(gb_view view, gb_pass pass) {
    for (uint32_t number = 0; number < view.groups; number++) {
        const gb_places group = gb_places_of(&view, number);
        for (uint32_t place = group.first; place < group.end; place += 2 * pass.width)
            merge_runs(&view, pass.which, gb_places_within(group, place, pass.width),
                       gb_places_within(group, place + pass.width, pass.width));
    }
}

/* The gb_pull_units of a group's rows. */
typedef struct group_pulls {
    int64_t gradients[RANKING_LARGEST_GROUP], hessians[RANKING_LARGEST_GROUP],
        efforts[RANKING_LARGEST_GROUP];
} group_pulls;

/* `objective` is a constant. */
GB_INLINE void pull_group(const gb_view *view, gb_objective objective, uint32_t number,
                          group_pulls *restrict sums) {
    const gb_places group = gb_places_of(view, number);
    const size_t count = group.end - group.first;
    const bool counts = gb_view_weight(view, view->order[group.first]) > 0;
    gb_pairing pairing = gb_pairing_of(view, number, group.first);
    for (size_t rank = 0; rank < count; rank++, pairing.own++) {
        gb_pull_units own = {sums->gradients[rank], sums->hessians[rank], sums->efforts[rank]};
        const size_t end = counts && rank < view->loss.top ? count : 0;
        for (size_t other = rank + 1; other < end; other++) {
            const gb_pull_units pair = gb_pair_in_units(objective, &pairing, group.first + other);
            own = gb_pull_units_add(own, pair);
            sums->gradients[other] -= pair.gradient;
            sums->hessians[other] += pair.hessian;
            sums->efforts[other] += pair.effort;
        }
        sums->gradients[rank] = sums->hessians[rank] = sums->efforts[rank] = 0;
        gb_pulls_note(view, (uint32_t)pairing.own, gb_pulls_add((gb_pulls){0, 0, 0}, own));
    }
}

/* `sums` is zeros before and after. */
static void pull_groups(gb_view view, gb_objective objective, group_pulls *sums) {
    for (uint32_t number = 0; number < view.groups; number++) {
        switch (objective) {
        case GB_OBJECTIVE_RANK_NDCG: pull_group(&view, GB_OBJECTIVE_RANK_NDCG, number, sums); break;
        case GB_OBJECTIVE_RANK_MAP: pull_group(&view, GB_OBJECTIVE_RANK_MAP, number, sums); break;
        default: pull_group(&view, GB_OBJECTIVE_RANK_PAIRWISE, number, sums);
        }
    }
}

typedef struct ranking {
    const gb_view *view;
    gb_objective objective;
    gb_gradient *gradients;
    double *scratch; /* [worker][room] */
    size_t room;
    group_pulls *pulls; /* [worker] */
} ranking;

/* The first group that begins at `place` or later. */
static uint32_t group_from(const gb_view *view, int64_t place) {
    if (place >= view->rows) return view->groups;
    const uint32_t group = gb_group_at(view, (uint32_t)place);
    return group + (view->starts[group] < place);
}

static void rank_groups(void *context, int64_t index, int32_t worker) {
    const ranking *const self = context;
    const gb_view part = gb_ranking_part(self->view, group_from(self->view, index * TASK_ROWS),
                                         group_from(self->view, (index + 1) * TASK_ROWS),
                                         self->scratch + worker * self->room);
    const gb_passes passes = gb_passes_for_gradients(&part, self->objective);
    for (const gb_pass *pass = passes.list; pass < passes.list + passes.count; pass++)
        if (pass->kind == GB_PASS_MERGE)
            merge_groups(part, *pass);
        else if (pass->kind == GB_PASS_PULL && part.loss.drawn_pairs == 0)
            pull_groups(part, self->objective, &self->pulls[worker]);
        else
            pass_run_items(&part, *pass, 0, pass->items);
    for (const uint32_t *row = part.order; row < part.order + part.rows; row++)
        self->gradients[*row] =
            gb_gradient_weigh(gb_derive_ranking(&part, *row), gb_view_weight(&part, *row));
}

bool ranking_run(const gb_view *view, gb_objective objective, int32_t threads,
                 gb_gradient *gradients) {
    const size_t room = ((size_t)TASK_ROWS + view->largest_group) * GB_PAIR_COLUMNS;
    ranking self = {view,      objective,
                    gradients, gb_plugin_host->allocate(threads, room * sizeof(double)),
                    room,      gb_plugin_host->allocate(threads, sizeof(group_pulls))};
    const bool ready = self.scratch && self.pulls;
    if (ready) team_for(threads, GB_DIVIDE_UP(view->rows, TASK_ROWS), rank_groups, &self);
    gb_plugin_host->release(self.scratch);
    gb_plugin_host->release(self.pulls);
    return ready;
}
