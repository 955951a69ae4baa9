#include "given.h"

gb_error error;
gb_matrix approved, applicants;
gb_dataset_source source, training_source, validation_source;
gb_params *params;
gb_dataset *dataset, *training, *held_out;
gb_model *model, *earlier_model, *checkpoint;
gb_train_options options = {.size = sizeof options};
const char *const path = "checkpoint.gb";
float values[ROWS * COLUMNS];
double bases[1];

static void make_table(void) {
    static float table[ROWS][COLUMNS];
    static double labels[ROWS];
    for (int row = 0; row < ROWS; row++) {
        table[row][0] = (float)(row % 5);
        table[row][1] = (float)(row % 4);
        labels[row] = row % 5 + row % 4 > 3;
    }
    approved = applicants = gb_matrix_dense(table, GB_FLOAT32, ROWS, COLUMNS);
    source = (gb_dataset_source){.size = sizeof source, .matrix = &approved, .labels = labels};
    training_source = validation_source = source;
}

gb_status checked(gb_status status) {
    if (status == GB_OK) return status;
    fputs(error.message, stderr);
    exit(EXIT_FAILURE);
}

int main(void) {
    make_table();
    options.checkpoint = path;
    checked(gb_params_create(&params, &error));
    checked(gb_params_set(params, "rounds", "10", &error));
    checked(gb_dataset_create(&source, params, &dataset, &error));
    checked(gb_train(dataset, params, &options, &model, &error));
    earlier_model = model;
    example();
    return EXIT_SUCCESS;
}
