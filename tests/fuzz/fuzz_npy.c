#include "gen/npy.h"
#include "tests/fuzz/fuzz.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    NpyHeader header;
    Error error = {0};
    if (fuzz_explained(npy_parse(data, size, &header, &error), &error)) {
        assert(npy_has_magic(data, size) && header.element_bytes >= 1 && header.count <= size);
        assert(header.start + header.count * header.element_bytes == size);
    }
    return 0;
}
