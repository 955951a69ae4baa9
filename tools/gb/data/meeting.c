#include "data/meeting.h"

#include "base/memory.h"
#include "gb_support.h"
#include "workers/team.h"

#include <math.h>

static size_t number_at(const meeting *self, size_t place) {
    return place + (self->avoided >= 0 && (double)place >= self->avoided);
}

gb_status meeting_number(meeting *self, span cell, double *number, gb_error *error) {
    int32_t place;
    GB_TRY(categories_learn(&self->met, cell, &place, error));
    *number = (double)number_at(self, (size_t)place);
    return GB_OK;
}

static gb_status gather_names(const dictionary *names, const gb_workers *team, gb_gathered *all,
                              gb_error *error) {
    size_t bytes = 0;
    for (size_t i = 0; i < names->count; i++)
        bytes += strlen(names->words[i]) + 1;
    char *const text = gb_allocate(bytes, 1);
    if (!text) return GB_OUT_OF_MEMORY(error);
    char *end = text;
    for (size_t i = 0; i < names->count; i++)
        end = stpcpy(end, names->words[i]) + 1;
    const gb_status status = gb_team_gather(team, text, bytes, all, error);
    gb_release(text);
    return status;
}

/* In the order of ranks, a name keeps the Unicode form that one process would have met first. */
static gb_status sort_with_others(const meeting *self, const gb_workers *team, categories *sorted,
                                  gb_error *error) {
    categories united = {0};
    gb_gathered all = {0};
    gb_status status = gather_names(&self->met.names, team, &all, error);
    for (uint64_t used = 0; status == GB_OK && used < all.starts[team->count];) {
        const span name = span_of((const char *)all.bytes + used);
        int32_t unused;
        status = categories_learn(&united, name, &unused, error);
        used += name.length + 1;
    }
    if (status == GB_OK) status = categories_sort(sorted, &united, self->avoided, error);
    gb_gathered_clear(&all);
    categories_destroy(&united);
    return status;
}

gb_status meeting_end(meeting *self, const gb_workers *team, categories *sorted, gb_error *error) {
    GB_TRY(team->count > 1 ? sort_with_others(self, team, sorted, error)
                           : categories_sort(sorted, &self->met, self->avoided, error));
    const dictionary *const names = &self->met.names;
    double *const numbers = gb_allocate(names->count + 1, sizeof *numbers);
    if (!numbers) return GB_OUT_OF_MEMORY(error);
    self->renumbering = (gb_renumbering){(uint32_t)number_at(self, names->count), numbers};
    for (size_t i = 0; i < names->count; i++) {
        int32_t place;
        GB_TRY(categories_learn(sorted, span_of(names->words[i]), &place, error));
        numbers[number_at(self, i)] = place;
    }
    return GB_OK;
}

void meeting_destroy(meeting *self) {
    categories_destroy(&self->met);
    gb_release((void *)self->renumbering.numbers);
}
