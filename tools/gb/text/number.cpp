#include "text/number.h"

#include <charconv>
#include <cmath>

const char *number_parse(const char *first, const char *last, double *value) {
    const std::from_chars_result result = std::from_chars(first, last, *value);
    return result.ec == std::errc() ? result.ptr : nullptr;
}

char *number_format(char *target, double value) {
    // A label of 100000 should not come back as 1e+05, although that is shorter.
    if (std::fabs(value) < 1e15 && value == std::trunc(value))
        return std::to_chars(target, target + NUMBER_MAX_LENGTH, static_cast<long long>(value)).ptr;
    return std::to_chars(target, target + NUMBER_MAX_LENGTH, value).ptr;
}

char *number_format_float(char *target, float value) {
    return std::to_chars(target, target + NUMBER_MAX_LENGTH, value).ptr;
}
