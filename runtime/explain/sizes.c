#include "runtime/explain/sizes.h"

#include "gen/base/memory.h"

enum {
    // A size is raised only if that stays this far below its full value. A lone size of a few thousand is
    // more likely the side of a matrix than a count of elements.
    LOG2_ELEMENTS = 16,
    HEADROOM = 16,
    PERIOD = 32, // elements, after which both a warp's place in a row and a sector's come round again
    MOST_STAND_INS = 4,
    LONG_ROW = 4096, // elements, beside which a ragged end is a small part
};

// The greatest of some integers; 0 if there is anything else among them.
static json_int_t greatest(const json_t *values)
{
    json_int_t found = 0;
    for (size_t k = 0; k < json_array_size(values); k++) {
        if (!json_is_integer(json_array_get(values, k)))
            return 0;
        found = MAX(found, json_integer_value(json_array_get(values, k)));
    }
    return found;
}

static bool holds(const json_t *values, json_int_t value)
{
    bool found = false;
    for (size_t k = 0; k < json_array_size(values); k++)
        found |= json_integer_value(json_array_get(values, k)) == value;
    return found;
}

// The least real value that `small` shrinks; 0 if the case is no size. One that also has small values must
// reach far past them. If `small` only picks among those, it is a list, such as of strides.
static json_int_t least_shrunk(const json_t *real, const json_t *few)
{
    const json_int_t most_small = greatest(few), most = greatest(real);
    json_int_t least = most;
    bool all = true;
    for (size_t k = 0; k < json_array_size(real); k++) {
        const json_int_t value = json_integer_value(json_array_get(real, k));
        least = value > most_small ? MIN(least, value) : least;
        all &= value > most_small;
    }
    const bool is_size = all || (most_small <= most / HEADROOM && !holds(real, most_small));
    return most_small > 0 && most_small < INT64_MAX / 2 && is_size ? least : 0;
}

Sizes sizes_find(const Space *full, const Space *small)
{
    Sizes sizes = {0};
    for (size_t k = 0; k < small->case_count; k++) {
        json_t *real = (json_t *)full->dimensions[k].values, *few = (json_t *)small->dimensions[k].values;
        if (least_shrunk(real, few))
            sizes.items[sizes.count++] =
                (Size){string_copy(small->dimensions[k].name), json_incref(real), json_incref(few), 1};
    }
    for (Size *size = sizes.items; size < sizes.items + sizes.count; size++) {
        const json_int_t round = 1 << LOG2_ELEMENTS / sizes.count;
        size->base = round * HEADROOM <= least_shrunk(size->real, size->small) ? round : 1;
        while (size->base < greatest(size->small))
            size->base *= 2;
    }
    return sizes;
}

void sizes_free(Sizes *sizes)
{
    for (Size *size = sizes->items; size < sizes->items + sizes->count; size++) {
        free(size->name);
        json_decref(size->real);
        json_decref(size->small);
    }
    sizes->count = 0;
}

// A small base keeps less of the remainder, or a cube's stand-in could hold eight times its elements.
static json_int_t stand_in(json_int_t real, json_int_t base)
{
    return MIN(real, base + real % MIN(PERIOD, MAX(base / 2, 1)));
}

// A case may be a real one, or have the sizes of `check` or `explain`.
static json_int_t real_value(const Size *size, const json_t *one_case)
{
    const json_int_t value = data_integer(one_case, size->name);
    if (holds(size->real, value))
        return value;
    for (size_t k = 0; k < json_array_size(size->real); k++) {
        const json_int_t real = json_integer_value(json_array_get(size->real, k));
        if (stand_in(real, size->base) == value)
            return real;
    }
    return value > 0 && !holds(size->small, value) ? value
                                                   : json_integer_value(json_array_get(size->real, 0));
}

// For the real values that `small` shrinks, or for the others.
static void add_stand_ins(const Size *size, const json_t *one_case, bool shrunk, json_t *values)
{
    for (size_t k = 0; k < json_array_size(size->real) && json_array_size(values) < MOST_STAND_INS; k++) {
        const json_int_t real =
            one_case ? real_value(size, one_case) : json_integer_value(json_array_get(size->real, k));
        if ((real > greatest(size->small)) == shrunk && !holds(values, stand_in(real, size->base)))
            json_array_append_new(values, json_integer(stand_in(real, size->base)));
    }
}

void sizes_to_check(const Sizes *sizes, const json_t *one_case, Overrides *overrides)
{
    for (const Size *size = sizes->items; size < sizes->items + sizes->count; size++) {
        json_t *values = json_array();
        add_stand_ins(size, one_case, true, values);
        add_stand_ins(size, one_case, false, values);
        overrides_put(overrides, size->name, values)->stands_in = true;
    }
}

void sizes_up_to(const Sizes *sizes, const json_t *one_case, json_int_t cap, Overrides *overrides)
{
    for (const Size *size = sizes->items; size < sizes->items + sizes->count; size++) {
        const json_int_t value = stand_in(real_value(size, one_case), MAX(cap, size->base));
        overrides_put(overrides, size->name, json_pack("[I]", value))->stands_in = true;
    }
}

static json_int_t value_in(const Overrides *overrides, const Size *size)
{
    return json_integer_value(json_array_get(overrides_find(overrides, size->name)->values, 0));
}

void sizes_lengthen_ragged(const Sizes *sizes, const json_t *one_case, Overrides *overrides)
{
    for (const Size *size = sizes->items; size < sizes->items + sizes->count; size++) {
        const json_int_t now = value_in(overrides, size), real = real_value(size, one_case);
        if (real % PERIOD && now >= PERIOD && now < LONG_ROW)
            overrides_put(overrides, size->name, json_pack("[I]", stand_in(real, 2 * (now - now % PERIOD))))
                ->stands_in = true;
    }
}

void sizes_advance(const Sizes *sizes, const json_t *one_case, Overrides *overrides)
{
    for (const Size *size = sizes->items; size < sizes->items + sizes->count; size++) {
        const json_int_t next = MIN(value_in(overrides, size) + PERIOD, real_value(size, one_case));
        overrides_put(overrides, size->name, json_pack("[I]", next))->stands_in = true;
    }
}
