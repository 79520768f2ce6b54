// A file of elements, raw or .npy, that fills a buffer or holds a saved answer.
#pragma once

#include "gen/base/hash.h"
#include "gen/element.h"
#include "gen/npy.h"

// What a raw file's first bytes look like.
typedef enum { CONTENTS_BINARY, CONTENTS_TEXT, CONTENTS_WRITTEN_NUMBERS } Contents;

typedef struct {
    uint64_t bytes;
    Hash hash;
    NpyHeader header; // zeroed for a raw file
    Contents contents;
} DataFile;

bool data_file_examine(const char *path, DataFile *file, Error *error);

// The least and the greatest of the first `count` elements, of an integer type. A u64 past 2^63 is negative.
bool data_file_range(const char *path, const ElementType *type, uint64_t count, int64_t range[2],
                     Error *error);
