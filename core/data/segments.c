#include "data/segments.h"

#include "base/memory.h"
#include "gb_support.h"

static uint32_t entries_of(const gb_segments *self, const uint64_t *starts, uint64_t entries,
                           uint32_t feature) {
    return (uint32_t)((feature + 1 < self->features ? starts[feature + 1] : entries) -
                      starts[feature]);
}

bool gb_segments_add(gb_segments *segments, const uint64_t *starts, uint64_t entries,
                     gb_segment *added) {
    if (!gb_reserve(&segments->items, &segments->room, segments->count + 1, sizeof *added))
        return false;
    gb_segment *const own = &segments->items[segments->count++];
    *own = (gb_segment){
        .stretches = gb_allocate(GB_MIN(entries, segments->features), sizeof *own->stretches),
        .rows = gb_allocate(entries, sizeof *own->rows),
        .bins = gb_allocate(entries, segments->bin_bytes),
    };
    if (!own->stretches || !own->rows || !own->bins) return false;
    for (uint32_t feature = 0; feature < segments->features; feature++) {
        const gb_stretch stretch = {feature, entries_of(segments, starts, entries, feature)};
        if (stretch.entries > 0) own->stretches[own->count++] = stretch;
    }
    *added = *own;
    return true;
}

static void release_segment(gb_segment *segment) {
    gb_release(segment->stretches);
    gb_release(segment->rows);
    gb_release(segment->bins);
    *segment = (gb_segment){0};
}

static void move_entries(gb_segment *segment, const gb_listing *listing, uint64_t *cursors) {
    const size_t bin_bytes = listing->bin_bytes;
    size_t from = 0;
    for (uint32_t i = 0; i < segment->count; i++) {
        const size_t count = segment->stretches[i].entries;
        uint64_t *const to = &cursors[segment->stretches[i].feature];
        memcpy((uint32_t *)listing->rows + *to, segment->rows + from, count * sizeof(uint32_t));
        memcpy((char *)listing->bins + *to * bin_bytes, segment->bins + from * bin_bytes,
               count * bin_bytes);
        *to += count;
        from += count;
    }
    release_segment(segment);
}

/* Each feature's start serves as its cursor and so ends as the next's. */
bool gb_segments_join(gb_segments *segments, gb_listing *listing) {
    const size_t features = segments->features;
    uint64_t *const starts = gb_allocate(features + 2, sizeof *starts);
    listing->starts = starts;
    if (!starts) return false;
    const bool is_alone = segments->count == 1;
    uint64_t *const ends = starts + (is_alone ? 1 : 2);
    for (const gb_segment *own = segments->items; own < segments->items + segments->count; own++)
        for (uint32_t i = 0; i < own->count; i++)
            ends[own->stretches[i].feature] += own->stretches[i].entries;
    for (size_t feature = 1; feature < features; feature++)
        ends[feature] += ends[feature - 1];

    if (is_alone) {
        listing->rows = segments->items->rows;
        listing->bins = segments->items->bins;
        *segments->items = (gb_segment){segments->items->stretches};
    } else {
        listing->rows = gb_allocate(ends[features - 1], sizeof *listing->rows);
        listing->bins = gb_allocate(ends[features - 1], listing->bin_bytes);
        if (!listing->rows || !listing->bins) return false;
        for (size_t i = 0; i < segments->count; i++)
            move_entries(&segments->items[i], listing, starts + 1);
    }
    gb_segments_clear(segments);
    return true;
}

void gb_segments_clear(gb_segments *segments) {
    for (size_t i = 0; i < segments->count; i++)
        release_segment(&segments->items[i]);
    gb_release(segments->items);
    *segments = (gb_segments){0};
}
