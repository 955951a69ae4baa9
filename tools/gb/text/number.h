/* Numbers to and from text: exact, and the same in every locale. */
#ifndef GB_TEXT_NUMBER_H
#define GB_TEXT_NUMBER_H

#ifdef __cplusplus
extern "C" {
#endif

enum { NUMBER_MAX_LENGTH = 24 };

/* Reads the number that begins at `first`. Returns its end, or NULL if there is none. */
const char *number_parse(const char *first, const char *last, double *value);

/* Write the fewest digits that read back as `value`, with no terminator, and return their end. */
char *number_format(char *target, double value);
char *number_format_float(char *target, float value);

#ifdef __cplusplus
}
#endif

#endif
