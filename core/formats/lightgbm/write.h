/* The parts of gb_lightgbm_write. */
#ifndef GB_FORMATS_LIGHTGBM_WRITE_H
#define GB_FORMATS_LIGHTGBM_WRITE_H

#include "formats/export.h"

/* Writes what follows a tree's heading, with `offset` added to its leaves. */
GB_MUST_USE gb_status gb_lightgbm_write_tree(const gb_model_info *model, const gb_tree *tree,
                                             double offset, FILE *stream, gb_error *error);

#endif
