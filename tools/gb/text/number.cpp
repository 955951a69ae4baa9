#include "text/number.h"

#include <charconv>

const char *number_parse(const char *first, const char *last, double *value) {
    const std::from_chars_result result = std::from_chars(first, last, *value);
    return result.ec == std::errc() ? result.ptr : nullptr;
}

char *number_format(char *target, double value) {
    return std::to_chars(target, target + NUMBER_MAX_LENGTH, value).ptr;
}

char *number_format_float(char *target, float value) {
    return std::to_chars(target, target + NUMBER_MAX_LENGTH, value).ptr;
}
