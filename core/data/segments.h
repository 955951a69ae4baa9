/* The entries of a listing as they come: a segment for each run of rows, in order of features. */
#ifndef GB_DATA_SEGMENTS_H
#define GB_DATA_SEGMENTS_H

#include "gb_plugin.h"

typedef struct gb_stretch {
    uint32_t feature, entries;
} gb_stretch;

typedef struct gb_segment {
    gb_stretch *stretches; /* Only of features that have entries, since a table may be very wide. */
    uint32_t count;
    uint32_t *rows;
    char *bins;
} gb_segment;

/* Starts as zeros but for its first two fields. After a failure too, it is to be cleared. */
typedef struct gb_segments {
    uint32_t features, bin_bytes;
    gb_segment *items;
    size_t count, room;
} gb_segments;

/* These two return false if memory ran out. */

/* Gives room for so many `entries`, of which each feature's begin at starts[feature]. */
bool gb_segments_add(gb_segments *segments, const uint64_t *starts, uint64_t entries,
                     gb_segment *added);

/* Moves them all to the listing's starts, rows and bins, which are for gb_release either way. */
bool gb_segments_join(gb_segments *segments, gb_listing *listing);

void gb_segments_clear(gb_segments *segments);

#endif
