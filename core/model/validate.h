/* The checks that stand between a model from outside and the kernels, which trust it. */
#ifndef GB_MODEL_VALIDATE_H
#define GB_MODEL_VALIDATE_H

#include "model/model.h"

/* Also works out the depth of each tree, and the model's `options`. */
GB_MUST_USE gb_status gb_model_validate(gb_model *model, gb_error *error);

#endif
