/* Hashes that tell whether two things are the same, barring malice. */
#ifndef GB_BASE_DIGEST_H
#define GB_BASE_DIGEST_H

#include <stddef.h>
#include <stdint.h>

/* Extends `digest`. NULL stands for no bytes. */
uint64_t gb_digest(uint64_t digest, const void *data, size_t bytes);

#endif
