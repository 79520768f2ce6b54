#include "gen/set.h"
#include "gen/space.h"
#include "tests/fuzz/fuzz.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    Text text = fuzz_text(data, size);
    Error error = {0};
    Overrides overrides = {0};
    const Override *set = overrides_parse(&overrides, text.data, &error);
    if (fuzz_explained(set != NULL, &error)) {
        const json_t *values = set->values;
        assert(*set->name && json_array_size(values) >= 1);
        assert(json_array_size(values) <= SPACE_MAX_VALUES);
        for (size_t k = 1; k < json_array_size(values); k++)
            assert(!json_equal(json_array_get(values, 0), json_array_get(values, k)));
    }
    overrides_free(&overrides);
    text_free(&text);
    return 0;
}
