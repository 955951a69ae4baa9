/* The types that programs (gb.h) and backends (gb_plugin.h) share: errors, matrices and forests.
 *
 * A struct that begins with `size` may grow at its end in a later version. Whoever fills one in
 * sets `size` to its sizeof and leaves unused fields zero. Other structs never change. An enum may
 * gain values, so take any status but GB_OK as a failure. */
#ifndef GB_TYPES_H
#define GB_TYPES_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#define GB_MUST_USE __attribute__((warn_unused_result))

/* ---- Errors --------------------------------------------------------------------------------- */

typedef enum gb_status {
    GB_OK = 0,
    GB_ERROR_ARGUMENT = 1,    /* The caller's data or parameters are wrong. */
    GB_ERROR_MEMORY = 2,      /* Host or device memory ran out. */
    GB_ERROR_IO = 3,          /* A file could not be read or written. */
    GB_ERROR_FORMAT = 4,      /* A file is damaged, or is not of the expected kind. */
    GB_ERROR_NO_DEVICE = 5,   /* The host has no hardware for this backend. */
    GB_ERROR_UNAVAILABLE = 6, /* The backend or its hardware is there but cannot be used. */
    GB_ERROR_UNSUPPORTED = 7, /* The backend does not offer what the job needs. */
    GB_ERROR_DEVICE = 8,      /* The backend failed while working. */
} gb_status;

/* Receives the cause when a call returns anything but GB_OK. */
typedef struct gb_error {
    char message[1024];
} gb_error;

/* ---- Matrices ------------------------------------------------------------------------------- */

typedef enum gb_type { GB_FLOAT32 = 0, GB_FLOAT64 = 1 } gb_type;

/* Memory spaces are numbered as DLPack's device types are, except that the host is zero. */
#define GB_SPACE_HOST 0

/* A borrowed table of feature values. NaN is missing; infinities are ordinary values. */
typedef struct gb_matrix {
    size_t size;
    const void *values;
    gb_type type;
    int64_t rows, columns;
    int64_t row_stride, column_stride; /* In elements; either may be zero or negative. */
    int32_t space;                     /* Where `values` lives. */
    int32_t ordinal;                   /* Outside the host: which device of that space. */
    void *stream; /* Outside the host: the vendor's stream that produced `values`, or NULL. */
    /* A sparse matrix has these, in the same space, in place of strides. Row r has the entries from
     * row_starts[r] up to row_starts[r + 1] of `values` and of `indices`, which are their columns,
     * rising. Any other entry is zero. Of a backend, only the resident group is given one. */
    const int64_t *row_starts;
    const int32_t *indices;
    /* A matrix of separate columns, on the host, has this in place of `values`. It writes `count`
     * values of a column, in `type` and without gaps. Several threads may call it at once. */
    void (*read)(void *context, int64_t column, int64_t first_row, int64_t count, void *values);
    void *context;
} gb_matrix;

/* ---- Forests -------------------------------------------------------------------------------- */

#define GB_LEAF (-1)

/* Magnitudes up to this count as zero under GB_NODE_ZERO_IS_MISSING. */
#define GB_ZERO_BAND 1.0000000180025095e-35

enum {
    GB_NODE_MISSING_LEFT = 1,    /* Missing values go left rather than right. */
    GB_NODE_ZERO_IS_MISSING = 2, /* Zero goes where missing values go. */
    GB_NODE_CATEGORICAL = 4,     /* The test is membership of `set` rather than `threshold`. */
};

/* A split or a leaf. gb_route.h holds the rule that sends a value left or right. */
typedef struct gb_node {
    double threshold; /* Values up to and including this go left. */
    double cover;     /* The weight of the training rows that came here. */
    int32_t feature;  /* A column, or GB_LEAF. */
    uint32_t left;    /* Counted from the tree's root and past this node; `left + 1` is right. */
    uint32_t flags;   /* GB_NODE_* */
    uint32_t set;     /* Where in gb_forest.sets the left categories are; a leaf's index. */
    float value;      /* A leaf's contribution to the margin. */
    float gain;       /* The fall in training loss that a split brought. */
} gb_node;

typedef struct gb_tree {
    uint32_t first, count; /* Its nodes, root first. Trees follow each other without gaps. */
    uint32_t output;       /* The margin that it adds to. */
    uint32_t depth;        /* The splits on its longest path. */
} gb_tree;

/* What turns a row's margins into predictions. */
typedef enum gb_link {
    GB_LINK_IDENTITY = 0,
    GB_LINK_LOGISTIC = 1,
    GB_LINK_SOFTMAX = 2,
    GB_LINK_EXP = 3,
    GB_LINK_STEP = 4,   /* One for a positive margin, and otherwise zero. */
    GB_LINK_SORTED = 5, /* The margins in rising order, so that quantiles do not cross. */
    GB_LINK_GAPS = 6,   /* The first margin; each other gives the gap up to the next prediction. */
} gb_link;

/* A row's margin for an output is its intercept plus, widened to float64, the float32 sum of the
 * leaves that the row reaches in that output's trees: from zero, one tree at a time, in order. */
typedef struct gb_forest {
    size_t size;
    uint32_t features, outputs;
    uint32_t tree_count, node_count;
    const gb_tree *trees;
    const gb_node *nodes;
    uint32_t set_words;
    const uint32_t *sets; /* Each is a count of words, then that many, with a bit per category. */
    const double *intercepts; /* One per output. */
    double missing;           /* A value that is missing besides NaN, or NaN for none. */
    gb_link link;
} gb_forest;

/* What is explained against a background. */
typedef enum gb_quantity {
    GB_QUANTITY_MARGIN = 0,
    GB_QUANTITY_PROBABILITY = 1, /* The prediction, under the identity, logistic or softmax link. */
    /* The loss at a row's label, which is an index of a class if the model has classes. That is the
     * squared error for reg:squarederror. There is one output, however many the model has. */
    GB_QUANTITY_LOG_LOSS = 2,
} gb_quantity;

#endif
