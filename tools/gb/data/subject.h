/* The model that a command works with, and the words for its features and outputs. */
#ifndef GB_DATA_SUBJECT_H
#define GB_DATA_SUBJECT_H

#include "data/schema.h"
#include "options.h"

/* All zeros is a closed one. */
typedef struct subject {
    gb_model *model;
    const gb_model_info *info;
    schema known;
    /* Each class; or, if the model has none, each output's label, quantile or number from 1. */
    dictionary labels;
    gb_run_options run;
} subject;

/* Loads the first operand. Close it whatever the result. */
GB_MUST_USE gb_status subject_open(subject *opened, const settings *given, gb_error *error);
void subject_close(subject *opened);

/* Where the rounds that count end, and how many they are. */
uint32_t subject_end_round(const subject *opened);
uint32_t subject_rounds(const subject *opened);

#endif
