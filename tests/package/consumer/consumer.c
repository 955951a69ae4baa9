/* A program built against an installed libgb. It prints the backend that predicted, and the
 * predictions for two rows of the table that it trained on. */
#include <gb_backends.h>

#include <stdio.h>

int main(void) {
    static const float values[] = {0, 1, 0, 1, 0, 1, 0, 1};
    static const double labels[] = {3, 7, 3, 7, 3, 7, 3, 7};
    const gb_matrix matrix = gb_matrix_dense(values, GB_FLOAT32, 8, 1);
    const gb_dataset_source source = {.size = sizeof source, .matrix = &matrix, .labels = labels};
    gb_params *params = NULL;
    gb_dataset *dataset = NULL;
    gb_model *model = NULL;
    gb_error error;
    double predictions[8];

    const bool failed = gb_params_create(&params, &error) ||
                        gb_params_set(params, "objective", "reg:squarederror", &error) ||
                        gb_dataset_create(&source, params, &dataset, &error) ||
                        gb_train(dataset, params, NULL, &model, &error) ||
                        gb_predict(model, &matrix, NULL, predictions, &error);
    if (failed)
        fprintf(stderr, "%s\n", error.message);
    else
        printf("%s %.1f %.1f\n", gb_backend_last_used(), predictions[0], predictions[1]);
    gb_model_destroy(model);
    gb_dataset_destroy(dataset);
    gb_params_destroy(params);
    return failed;
}
