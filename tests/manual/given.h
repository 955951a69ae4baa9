/* The variables that the manual's C blocks take for granted. Each block is compiled on its own,
 * with its statements as the body of `example`. */
#ifndef GB_TESTS_MANUAL_GIVEN_H
#define GB_TESTS_MANUAL_GIVEN_H

#include <gb.h>

#include <math.h>
#include <stdio.h>
#include <stdlib.h>

enum { ROWS = 200, COLUMNS = 2 };

extern gb_error error;

/* Ends the program unless `status` is GB_OK. The test puts it around each call that can fail. */
gb_status checked(gb_status status);

/* Each holds a table of two classes, or is made from it with `params`. */
extern gb_matrix approved, applicants;
extern gb_dataset_source source, training_source, validation_source;
extern gb_params *params;
extern gb_dataset *dataset;
extern gb_model *model, *earlier_model;

/* The options that `model` was trained with, and the checkpoint that they name. */
extern gb_train_options options;
extern const char *const path;

/* For results. */
extern gb_dataset *training, *held_out;
extern gb_model *checkpoint;
extern float values[ROWS * COLUMNS];
extern double bases[1];

void example(void);

#endif
