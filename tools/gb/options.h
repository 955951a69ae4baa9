/* Every option of every subcommand. A new one takes a field in `settings`, a name in `option_id`, a
 * row in options.c, and its bit in the commands that accept it. */
#ifndef GB_OPTIONS_H
#define GB_OPTIONS_H

#include "gb.h"
#include "table/files.h"
#include "table/options.h"

enum { MAX_OPERANDS = 2 };

typedef struct round_range {
    uint32_t first, end;
} round_range;

/* A command line, parsed. Whatever was not given is zero, unless it says otherwise. */
typedef struct settings {
    const char *operands[MAX_OPERANDS];
    /* A command that trains has these in place of operands: what they and --valid match, sorted. */
    file_set tables, valid_tables;
    file_set inputs; /* Every file that the command line gives to read. */
    const char *label, *weight, *group, *offset;     /* A column, or several joined by commas. */
    dictionary ignore, use, categorical, text, keep; /* Each word is such a list. */
    const char *output, *valid, *earlier, *checkpoint, *background, *report;
    const char *backend, *only, *format, *metrics;
    round_range rounds;
    gb_reason_order order;
    uint32_t threads, seed, checkpoint_rounds, folds, top;
    bool weight_file, resume, history, margin, leaves, probability, interactions, approximate;
    bool json, bench, quick, quiet, help;
    table_options table;
    gb_params *parameters; /* For a command that trains, */
    gb_workers team;       /* as this is. For any other it is of one. */
    /* Two of those parameters bear on how a table is read. `missing` is NaN if not given. */
    const char *objective;
    double missing;
} settings;

/* In the order in which help lists them. */
typedef enum option_id {
    OPTION_LABEL,
    OPTION_OUTPUT,
    OPTION_TO,
    OPTION_VALID,
    OPTION_FOLDS,
    OPTION_METRIC,
    OPTION_HISTORY,
    OPTION_WEIGHT,
    OPTION_WEIGHT_FILE,
    OPTION_GROUP,
    OPTION_OFFSET,
    OPTION_IGNORE,
    OPTION_USE,
    OPTION_CATEGORICAL,
    OPTION_TEXT,
    OPTION_CONTINUE,
    OPTION_CHECKPOINT,
    OPTION_CHECKPOINT_ROUNDS,
    OPTION_RESUME,
    OPTION_KEEP,
    OPTION_MARGIN,
    OPTION_LEAVES,
    OPTION_REPORT,
    OPTION_TOP,
    OPTION_ORDER,
    OPTION_BACKGROUND,
    OPTION_PROBABILITY,
    OPTION_INTERACTIONS,
    OPTION_APPROXIMATE,
    OPTION_ROUNDS,
    OPTION_JSON,
    OPTION_BENCH,
    OPTION_QUICK,
    OPTION_ONLY,
    OPTION_SEED,
    OPTION_BACKEND,
    OPTION_THREADS,
    OPTION_QUIET,
    OPTION_HELP,
    OPTION_DELIMITER,
    OPTION_DECIMAL,
    OPTION_DATES,
    OPTION_NA,
    OPTION_HEADER,
    OPTION_NO_HEADER,
    OPTION_SKIP,
    OPTION_ENCODING,
    OPTION_COUNT
} option_id;

typedef uint64_t option_set;

#define OPTION(name) ((option_set)1 << OPTION_##name)
#define COMMON_OPTIONS (OPTION(BACKEND) | OPTION(THREADS) | OPTION(HELP))
#define TABLE_OPTIONS                                                                              \
    (OPTION(DELIMITER) | OPTION(DECIMAL) | OPTION(DATES) | OPTION(NA) | OPTION(HEADER) |           \
     OPTION(NO_HEADER) | OPTION(SKIP) | OPTION(ENCODING))

static inline bool option_is_in(option_set set, option_id id) {
    return set >> id & 1;
}

typedef struct option_kind {
    /* Stores `text`, which is NULL for a flag. Returns false if it is not what the kind takes. */
    bool (*store)(const char *text, void *field);
    const char *takes; /* In words. */
    bool repeats;
} option_kind;

typedef struct option_info {
    const char *name;
    char letter;       /* Or zero. */
    const char *value; /* What help calls its value; NULL for a flag. */
    const option_kind *kind;
    size_t offset; /* Of its field in `settings`. */
    const char *help;
} option_info;

extern const option_info option_table[OPTION_COUNT];

void settings_destroy(settings *given);

#endif
