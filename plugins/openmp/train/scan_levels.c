#include "train/scan.h"

/* The levels nearest one end of the ranking, in order. */
typedef struct shortlist {
    gb_level *levels;
    uint32_t count;
} shortlist;

GB_INLINE void nominate(shortlist *list, uint32_t room, gb_level level, gb_end end) {
    if (list->count == room && !gb_level_precedes(level, list->levels[room - 1], end)) return;
    list->count += list->count < room;
    uint32_t place = list->count - 1;
    for (; place > 0 && gb_level_precedes(level, list->levels[place - 1], end); place--)
        list->levels[place] = list->levels[place - 1];
    list->levels[place] = level;
}

static void scan_runs(const seeker *self, tile_cells cells, int lane, int32_t feature) {
    const uint32_t room = (uint32_t)gb_level_room(self->rules);
    shortlist lists[2] = {{self->ends, 0}, {self->ends + room, 0}};
    uint32_t common = 0;
    for (uint32_t bin = 0; bin < cells.count; bin++) {
        const gb_sum sum = cell_sum(cells, bin, lane);
        if (!gb_level_is_common(&self->criteria, sum)) continue;
        const gb_level level = gb_level_make(&self->criteria, self->total, sum, bin);
        nominate(&lists[GB_LOWEST], room, level, GB_LOWEST);
        nominate(&lists[GB_HIGHEST], room, level, GB_HIGHEST);
        common++;
    }

    bool taken = false;
    for (gb_end end = GB_LOWEST; end <= GB_HIGHEST; end++) {
        gb_sum run = {0, 0};
        for (uint32_t i = 0; i < lists[end].count; i++) {
            run = gb_sum_add(run, cell_sum(cells, lists[end].levels[i].bin, lane));
            taken |= gb_category_consider_run(self->best, &self->criteria, self->total, run,
                                              feature, end, i + 1, common);
        }
    }
    if (taken) gb_levels_list(self->levels, lists[self->best->choice].levels, self->best->bin);
}

void scan_levels(const seeker *self, tile_cells cells, int lane, int32_t feature) {
    if (!gb_category_is_few(self->rules, cells.count)) {
        scan_runs(self, cells, lane, feature);
        return;
    }
    for (uint32_t bin = 0; bin < cells.count; bin++)
        if (gb_category_consider_alone(self->best, &self->criteria, self->total,
                                       cell_sum(cells, bin, lane), feature, bin))
            self->levels[0] = bin;
}
