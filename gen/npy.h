// Reads the header of a NumPy .npy file, of format version 1, 2 or 3.
#pragma once

#include "gen/base/error.h"

#include <stddef.h>
#include <stdint.h>

typedef struct {
    char type[16]; // as specs name it, such as "f32"; "V16" is two opaque bytes
    unsigned element_bytes;
    bool swap;      // big-endian
    uint64_t count; // elements
    uint64_t start; // where they begin, in bytes

    uint64_t shape[64]; // the sizes above 1; the product of more would overflow
    size_t rank;
} NpyHeader;

bool npy_has_magic(const void *bytes, size_t length);

// `bytes` is the whole file, which must hold just the elements that the header promises.
bool npy_parse(const void *bytes, size_t length, NpyHeader *header, Error *error);
