// Starts a training run that is worth any GPU, stops it after one round, and prints the backend
// that took it and whether the model is the one that the reference gives.
#include "support.h"

#include <cstdio>

static std::string train_on(const char *backend) {
    const support::Settings settings = {
        {"backend", backend}, {"rounds", "1000000"}, {"learning_rate", "0.5"}, {"threads", "1"}};
    const gb_train_options options = {sizeof options,
                                      [](void *, const gb_progress *) { return false; }, nullptr};
    const support::Table table = support::make_table(1000, 4, 0, 1);
    return support::bytes_of(
        support::train(support::make_dataset(table, settings), settings, &options));
}

int main(int count, char **arguments) try {
    const std::string expected = train_on("reference");
    const bool same = train_on(count > 1 ? arguments[1] : "auto") == expected;
    printf("%s %s\n", gb_backend_last_used(), same ? "same" : "different");
} catch (const std::exception &failure) {
    printf("error: %s\n", failure.what());
}
