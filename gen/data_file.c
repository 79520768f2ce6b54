#include "gen/data_file.h"

#include "gen/base/memory.h"
#include "gen/base/text.h"

#include <ctype.h>
#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

enum { LOOKED_AT_BYTES = 4096, LEAST_TEXT_BYTES = 16 };

// Maps the file and reads its header. The caller unmaps `file->bytes` bytes.
static unsigned char *map(const char *path, DataFile *file, Error *error)
{
    struct stat status;
    const int descriptor = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
    const bool opened = descriptor >= 0 && fstat(descriptor, &status) == 0;
    const bool empty = opened && (!S_ISREG(status.st_mode) || status.st_size == 0);
    *file = (DataFile){.bytes = opened ? (uint64_t)status.st_size : 0};
    void *bytes =
        opened && !empty ? mmap(NULL, file->bytes, PROT_READ, MAP_PRIVATE, descriptor, 0) : MAP_FAILED;
    const int failure = errno;
    if (descriptor >= 0)
        close(descriptor);
    if (bytes == MAP_FAILED) {
        error_set(error, ERROR_USAGE, "%s", empty ? "it is empty, or not a plain file" : strerror(failure));
        return NULL;
    }
    const bool npy =
        npy_has_magic(bytes, file->bytes) || string_ends(path, ".npy") || string_ends(path, ".npz");
    if (!npy || npy_parse(bytes, file->bytes, &file->header, error))
        return bytes;
    munmap(bytes, file->bytes);
    return NULL;
}

// Binary data can be all printable, as 0.7f is ("333?"). So text must also have lines, or be only numbers.
static Contents judge_contents(const unsigned char *bytes, size_t length)
{
    const bool utf16 = length > 2 && memcmp(bytes, "\xFF\xFE", 2) == 0;
    const bool utf8 = length > 3 && memcmp(bytes, "\xEF\xBB\xBF", 3) == 0;
    size_t digits = 0, separators = 0, lines = 0, words = 0, beyond_ascii = 0;
    for (size_t k = utf16 ? 2 : utf8 ? 3 : 0; k < length; k += utf16 ? 2 : 1) {
        if ((iscntrl(bytes[k]) && !isspace(bytes[k])) || (utf16 && k + 1 < length && bytes[k + 1]))
            return CONTENTS_BINARY;
        const bool separates = isspace(bytes[k]) || bytes[k] == ',' || bytes[k] == ';';
        digits += isdigit(bytes[k]) != 0;
        separators += separates;
        lines += bytes[k] == '\n' || bytes[k] == '\r';
        words += !separates && !strchr("0123456789+-.eE[]\"", bytes[k]);
        beyond_ascii += bytes[k] > 127;
    }
    if (digits && separators && !words)
        return CONTENTS_WRITTEN_NUMBERS;
    return lines && length >= LEAST_TEXT_BYTES && beyond_ascii <= length / 10 ? CONTENTS_TEXT
                                                                              : CONTENTS_BINARY;
}

bool data_file_examine(const char *path, DataFile *file, Error *error)
{
    unsigned char *bytes = map(path, file, error);
    if (!bytes)
        return false;
    file->hash = hash_bytes(bytes, file->bytes);
    if (!file->header.start)
        file->contents = judge_contents(bytes, MIN(file->bytes, LOOKED_AT_BYTES));
    munmap(bytes, file->bytes);
    return true;
}

bool data_file_range(const char *path, const ElementType *type, uint64_t count, int64_t range[2],
                     Error *error)
{
    DataFile file;
    unsigned char *bytes = map(path, &file, error);
    if (!bytes)
        return false;
    const size_t size = type->format.bytes;
    count = MIN(count, (file.bytes - file.header.start) / size);
    range[0] = INT64_MAX;
    range[1] = INT64_MIN;
    for (const unsigned char *element = bytes + file.header.start; count > 0; count--, element += size) {
        uint64_t bits = 0;
        for (size_t k = 0; k < size; k++)
            bits = bits << 8 | element[file.header.swap ? k : size - 1 - k];
        const int64_t value = element_number(type, bits).integer;
        range[0] = MIN(range[0], value);
        range[1] = MAX(range[1], value);
    }
    munmap(bytes, file.bytes);
    return true;
}
