/* libFuzzer's entry, compiled once for each TARGET. */
#include "targets.h"

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t count) {
    TARGET(bytes, count);
    return 0;
}
