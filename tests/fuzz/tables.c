/* Tables, through the command: it trains on them, then predicts and explains them.
 *
 * The bits of the first byte choose options. A form feed begins another file of the table. */
#include "targets.h"

#include "running.h"

#include <unistd.h>

enum { MOST_FILES = 3, MOST_DIGITS = 3 };

static const char *const file_names[MOST_FILES] = {"part-1", "part-2", "part-3"};

static void write_files(const uint8_t *bytes, size_t count) {
    for (size_t i = 0, start = 0; i < MOST_FILES && start <= count; i++) {
        const uint8_t *const end = memchr(bytes + start, '\f', count - start);
        const size_t length = end ? (size_t)(end - bytes) - start : count - start;
        write_file(file_names[i], bytes + start, length);
        start += length + 1;
    }
}

static words choose(uint8_t bits, const char *const *options) {
    words chosen = {0};
    for (; *options; options++, bits >>= 1)
        if (bits & 1) add_words(&chosen, WORDS(*options));
    return chosen;
}

static void use_table(const uint8_t *bytes, size_t count, words reading, words training) {
    write_files(bytes, count);
    const path table = path_of("part-?"), first = path_of(file_names[0]), model = path_of("model");
    add_words(&training, reading.items);
    if (run(&train_command, training,
            WORDS(table.text, "-o", model.text, "--rounds=1", "--max-depth=2",
                  "--min-child-weight=0"))) {
        run(&predict_command, reading, WORDS(model.text, first.text, "-o", "/dev/null"));
        run(&explain_command, reading, WORDS(model.text, first.text, "-o", "/dev/null"));
    }
    unlink(model.text);
    for (size_t i = 0; i < MOST_FILES; i++)
        unlink(path_of(file_names[i]).text);
}

/* An index of LIBSVM multiplies the work by its value, up to the limit, past which it is refused.
 */
static bool takes_long(const uint8_t *bytes, size_t count) {
    enum { DIGITS_OF_LIMIT = 9 };
    for (size_t i = 0, digits = 0; i < count; i++) {
        if (bytes[i] == ':' && digits > MOST_DIGITS && digits < DIGITS_OF_LIMIT) return true;
        digits = bytes[i] >= '0' && bytes[i] <= '9' ? digits + (digits || bytes[i] != '0') : 0;
    }
    return false;
}

void fuzz_csv(const uint8_t *bytes, size_t count) {
    if (count == 0 || takes_long(bytes + 1, count - 1)) return;
    const words reading = choose(bytes[0], WORDS("--header", "--no-header", "--decimal=comma",
                                                 "--na=-1", "--encoding=utf-16"));
    words training = choose(bytes[0] >> 5, WORDS("--weight=2", "--categorical=3", "--group=4"));
    add_words(&training, WORDS("--label=1"));
    use_table(bytes + 1, count - 1, reading, training);
}

void fuzz_libsvm(const uint8_t *bytes, size_t count) {
    if (count == 0 || takes_long(bytes + 1, count - 1)) return;
    use_table(bytes + 1, count - 1, choose(bytes[0], WORDS("--skip=1", "--na=-1")),
              choose(bytes[0] >> 2, WORDS("--objective=rank:ndcg", "--missing=0")));
}
