#ifndef GB_DATA_DATASET_H
#define GB_DATA_DATASET_H

#include "data/binned.h"
#include "data/earlier.h"
#include "data/labels.h"
#include "data/names.h"
#include "params/params.h"

struct gb_dataset {
    gb_params params; /* As it was made with. */
    gb_labels labels;
    gb_name_store names;
    gb_survey survey;
    gb_binned binned;
    gb_earlier earlier;
};

/* Gives the parameters to train on `dataset` with, and refuses any that it was not made for. */
GB_MUST_USE gb_status gb_dataset_settle(const gb_dataset *dataset, const gb_params *given,
                                        gb_params *params, gb_error *error);

/* A hash of everything that decides a value's bin. */
uint64_t gb_dataset_cuts_digest(const gb_dataset *dataset);

/* The size of the job of training on a table whose histograms have so many `cells`. */
gb_need gb_training_need(double rows, double features, double cells, const gb_params *params,
                         uint32_t outputs);

/* What training on `dataset` would ask of a backend, apart from its objective. */
gb_need gb_dataset_need(const gb_dataset *dataset, const gb_params *params, uint32_t outputs);

#endif
