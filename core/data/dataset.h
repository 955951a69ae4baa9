#ifndef GB_DATA_DATASET_H
#define GB_DATA_DATASET_H

#include "data/binned.h"
#include "data/labels.h"
#include "data/names.h"
#include "params/params.h"

struct gb_dataset {
    gb_params params; /* As it was made with. */
    gb_labels labels;
    gb_name_store names;
    gb_survey survey;
    gb_binned binned;
};

/* What training on `dataset` would ask of a backend, apart from its objective. */
gb_need gb_dataset_need(const gb_dataset *dataset, const gb_params *params, uint32_t outputs);

#endif
