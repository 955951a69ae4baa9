/* A table as a model sees it: a matrix of its features, a block of rows at a time. */
#ifndef GB_DATA_FEED_H
#define GB_DATA_FEED_H

#include "data/meeting.h"
#include "data/roles.h"

typedef struct text_feature text_feature;

/* All zeros is a closed one. Close it whatever the result of opening it. */
typedef struct feed {
    schema *known;
    bool learns;    /* Whether this table makes `known`, or is held to it. */
    double missing; /* While it learns, the value that training takes for missing. */
    table_reader input;
    roles chosen;
    table_rows rows;
    text_feature *texts;
    size_t text_count;
    gb_renumbering *renumberings; /* For each feature, once it has learned any categories. */
} feed;

/* Opens a table to learn from. `known` starts empty, and is complete after feed_conclude. */
GB_MUST_USE gb_status feed_open_first(feed *table, schema *known, file_list files,
                                      const settings *given, gb_error *error);

/* Opens a table that has the features of `known`. */
GB_MUST_USE gb_status feed_open(feed *table, schema *known, file_list files, const settings *given,
                                gb_error *error);
void feed_close(feed *table);

/* As table_read, into `rows`. A feed that learns numbers categories as it meets them. */
GB_MUST_USE gb_status feed_read(feed *table, gb_error *error);

/* After all rows have been read once: adds up what the workers have learned and counted. */
GB_MUST_USE gb_status feed_conclude(feed *table, const gb_workers *team, gb_error *error);

/* A view of some of `rows`. */
gb_matrix feed_matrix(const feed *table, size_t first, size_t count);

/* How a feature's values were read. */
value_type feed_type(const feed *table, size_t feature);

/* Says in a few lines how the table was read. */
void feed_report(const feed *table);

/* Says only which values the model has never seen. */
void feed_report_strangers(const feed *table);

#endif
