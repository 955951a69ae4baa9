/* replay CORPUS runs each target on every file in its folder of CORPUS, without libFuzzer. */
#include "targets.h"

#include <glob.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>

static const struct {
    const char *name;
    fuzz_target *run;
} targets[] = {
    {"model", fuzz_model}, {"import", fuzz_import}, {"ubjson", fuzz_ubjson},
    {"csv", fuzz_csv},     {"libsvm", fuzz_libsvm}, {"parameters", fuzz_parameters},
};

/* The buffer has no byte to spare, so that a sanitizer sees a read past its end. */
static void replay(fuzz_target *run, const char *path) {
    fprintf(stderr, "%s\n", path);
    FILE *const file = fopen(path, "rb");
    struct stat found = {0};
    require(file && fstat(fileno(file), &found) == 0, "the file opens");
    const size_t count = (size_t)found.st_size;
    uint8_t *const bytes = malloc(count);
    require(bytes && fread(bytes, 1, count, file) == count, "the file is read");
    fclose(file);
    run(bytes, count);
    free(bytes);
}

int main(int count, char **arguments) {
    require(count == 2, "the folder of the corpus is given");
    for (size_t i = 0; i < sizeof targets / sizeof *targets; i++) {
        char pattern[PATH_MAX];
        snprintf(pattern, sizeof pattern, "%s/%s/*", arguments[1], targets[i].name);
        glob_t files;
        require(glob(pattern, 0, NULL, &files) == 0, "each target has a corpus");
        for (size_t file = 0; file < files.gl_pathc; file++)
            replay(targets[i].run, files.gl_pathv[file]);
        globfree(&files);
    }
    return EXIT_SUCCESS;
}
