#include "runtime/explain/sizes.h"

#include "gen/base/memory.h"

// A size is raised only if that stays this far below its full value. A lone size of a few thousand is more
// likely the side of a matrix than a count of elements.
enum { LOG2_ELEMENTS = 16, HEADROOM = 16 };

// The least or the greatest of some integers; 0 if there is anything else among them.
static json_int_t extreme(const json_t *values, bool greatest)
{
    json_int_t found = json_integer_value(json_array_get(values, 0));
    for (size_t k = 0; k < json_array_size(values); k++) {
        if (!json_is_integer(json_array_get(values, k)))
            return 0;
        const json_int_t value = json_integer_value(json_array_get(values, k));
        found = greatest ? MAX(found, value) : MIN(found, value);
    }
    return found;
}

void sizes_to_trace(const Space *full, const Space *small, Overrides *sizes)
{
    json_int_t least_full[SPACE_MAX_DIMENSIONS], most_small[SPACE_MAX_DIMENSIONS];
    size_t cases[SPACE_MAX_DIMENSIONS], count = 0;
    for (size_t k = 0; k < small->case_count; k++) {
        least_full[k] = extreme(full->dimensions[k].values, false);
        most_small[k] = extreme(small->dimensions[k].values, true);
        if (most_small[k] > 0 && most_small[k] < INT64_MAX / 2 && most_small[k] < least_full[k])
            cases[count++] = k;
    }
    for (size_t at = 0; at < count; at++) {
        const size_t k = cases[at];
        const json_int_t round = 1 << LOG2_ELEMENTS / count;
        const bool raised = round * HEADROOM <= least_full[k];
        json_int_t size = raised ? round : 1;
        while (size < most_small[k])
            size *= 2;
        overrides_put(sizes, small->dimensions[k].name, json_pack("[I]", MIN(size, least_full[k])))
            ->stands_in = true;
    }
}
