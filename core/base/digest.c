#include "base/digest.h"

#define XXH_INLINE_ALL
#include <xxhash.h>

uint64_t gb_digest(uint64_t digest, const void *data, size_t bytes) {
    return data ? XXH3_64bits_withSeed(data, bytes, digest) : XXH3_64bits_withSeed("", 0, digest);
}
