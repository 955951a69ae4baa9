/* Models in every format that is read. */
#include "targets.h"

#include "running.h"

#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#define XXH_INLINE_ALL
#include <xxhash.h>

/* A row of ones below the names of the features, and of every attribute's value, among which are
 * those of the label and the offsets. */
static path write_named_table(const gb_model_info *model) {
    const gb_names *const names = model->names;
    const uint32_t features = names->features ? model->forest->features : 0;
    const path table = path_of("named");
    FILE *const file = fopen(table.text, "wb");
    require(file, "there is room on the disk");
    for (uint32_t i = 0; i < features + names->attribute_count; i++)
        fprintf(file, "%s,",
                i < features ? names->features[i] : names->attributes[i - features].value);
    fputs("spare\n", file);
    for (uint32_t i = 0; i < features + names->attribute_count; i++)
        fputs("1,", file);
    fputs("1\n", file);
    fclose(file);
    return table;
}

/* The command makes its own sense of a model's names and attributes. */
static void give_to_command(const gb_model *model) {
    static const char bare[] = "1,2,3,1\n0,,1,0\n", sparse[] = "1 0:1 2:3\n";
    size_t count;
    const void *const bytes = gb_model_bytes(model, &count);
    const path file = write_file("model", bytes, count);
    const path tables[] = {write_named_table(gb_model_describe(model)),
                           write_file("bare", bare, strlen(bare)),
                           write_file("sparse", sparse, strlen(sparse))};
    words line = {0};
    add_words(&line, WORDS(file.text, "-o", "/dev/null"));
    run(&inspect_command, line, WORDS("--quiet"));
    for (size_t i = 0; i < sizeof tables / sizeof *tables; i++) {
        if (run(&predict_command, line, WORDS(tables[i].text))) {
            run(&explain_command, line, WORDS(tables[i].text));
            run(&evaluate_command, line, WORDS(tables[i].text));
        }
        unlink(tables[i].text);
    }
    unlink(file.text);
}

static void load(const void *bytes, size_t count, bool for_command) {
    gb_model *model;
    gb_error error;
    if (!accepted(gb_model_from_bytes(bytes, count, &model, &error), &error)) return;
    if (exercise(model) && for_command) give_to_command(model);
    gb_model_destroy(model);
}

/* The length and the checksum are put right, so that a change reaches the fields. */
void fuzz_model(const uint8_t *bytes, size_t count) {
    enum { LENGTH_OFFSET = 16 };
    const uint64_t length = count;
    if (count < LENGTH_OFFSET + sizeof length) return;
    uint8_t *const file = malloc(count);
    require(file, "there is memory");
    memcpy(file, bytes, count);
    memcpy(file + LENGTH_OFFSET, &length, sizeof length);
    const uint64_t checksum = XXH3_64bits(file, count - sizeof checksum);
    memcpy(file + count - sizeof checksum, &checksum, sizeof checksum);
    load(file, count, true);
    free(file);
}

/* A file is recognised by its content, so these two differ in their corpus. */
void fuzz_import(const uint8_t *bytes, size_t count) {
    load(bytes, count, false);
}

void fuzz_ubjson(const uint8_t *bytes, size_t count) {
    if (count > 0 && bytes[0] == '{') load(bytes, count, false);
}
