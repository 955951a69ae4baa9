/* A model is the image of its file, with a description that points into it. */
#ifndef GB_MODEL_MODEL_H
#define GB_MODEL_MODEL_H

#include "data/names.h"
#include "infer/engines.h"

struct gb_model {
    unsigned char *image;
    size_t image_bytes;
    gb_model_info info;
    gb_forest forest;
    gb_name_store names;
    gb_strings series;   /* The names in the history. */
    uint64_t options;    /* The GB_OPTION_* that the forest needs. */
    gb_engines *engines; /* The only part that changes. */
};

/* Makes a model of a file's content, which came from gb_allocate and which it takes over, even if
 * it fails. */
GB_MUST_USE gb_status gb_model_adopt(void *image, size_t bytes, gb_model **model, gb_error *error);

/* The attribute that marks a model whose file had no covers. */
#define GB_NO_COVERS "no_covers"

/* Refuses such a model, for a method that weighs the children of a split by their covers. */
GB_MUST_USE gb_status gb_model_check_covers(const gb_model *model, gb_error *error);

#endif
