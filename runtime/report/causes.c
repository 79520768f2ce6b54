#include "runtime/report/causes.h"

#include "gen/base/memory.h"
#include "runtime/report/figures.h"

#include <math.h>

typedef struct {
    const char *name;
    const char *field;  // in `extra`; NULL for spills
    const char *phrase; // follows the slow level's figure
    bool share;         // a share, of which less is worse; else a count, of which more is
    double margin;      // the least difference that counts
    const char *unless; // a field that says it better
} Culprit;

// Wide accesses touch more sectors and waste none, so the share of their bytes in use comes first.
static const Culprit causes[] = {
    {"sectors", "load_efficiency", "of the bytes in the sectors that it loads", true, 0.1, ""},
    {"sectors", "store_efficiency", "of the bytes in the sectors that it stores", true, 0.1, ""},
    {"sectors", "load_sectors_per_request", "sectors a load request", false, 0.5, "load_efficiency"},
    {"sectors", "store_sectors_per_request", "sectors a store request", false, 0.5, "store_efficiency"},
    {"conflicts", "bank_conflicts", "shared-memory bank conflicts", false, 0.5, ""},
    {"spills", NULL, "bytes of spilled registers", false, 4, ""},
    {"occupancy", "occupancy", "of a multiprocessor's threads (occupancy)", true, 0.15, ""},
};

static double figure_of(const Result *result, const char *field)
{
    if (!field)
        return result->spill_bytes >= 0 ? (double)result->spill_bytes : NAN;
    const json_t *value = json_object_get(result->extra, field);
    return json_is_number(value) ? json_number_value(value) : NAN;
}

// Half the occupancy can explain twice the time, but not five times.
static bool explains(const Culprit *cause, const Point *fast, const Point *slow)
{
    const double good = figure_of(fast->result, cause->field), bad = figure_of(slow->result, cause->field);
    // A latency is not caused by bytes that are fetched in vain.
    if (!isnan(figure_of(slow->result, cause->unless)) ||
        (!slow->result->bytes && data_number(slow->result->metrics, "ns") > 0))
        return false;
    if (!cause->share)
        return bad - 1.25 * good >= cause->margin;
    const bool enough =
        !string_equal(cause->name, "occupancy") || exp(slow->cost - fast->cost) * bad <= 1.25 * good;
    return enough && good > 0 && good - bad >= cause->margin * good;
}

static Figure show(const Culprit *cause, double value)
{
    if (cause->share)
        return figure_percent(value);
    return value == floor(value) ? figure_count(value) : figure_number(value);
}

json_t *causes_explain(const Design *design, const Effect *effect, Text *sentence)
{
    json_t *names = json_array();
    const Factor *factor = &design->factors[effect->factor];
    const Point *fast = &design->points[effect->example];
    const Point *slow =
        &design->points[design_neighbour(design, effect->example, effect->factor, effect->slow)];
    const char *last = NULL;
    for (const Culprit *cause = causes; cause < causes + COUNT_OF(causes); cause++) {
        if (!explains(cause, fast, slow))
            continue;
        if (last)
            text_append(sentence, ", and");
        else
            text_printf(sentence, " Likely cause: %s%s=%s", effect->pairs > 1 ? "at worst " : "",
                        factor->name, figure_value(json_array_get(factor->values, effect->slow)).text);
        text_printf(sentence, " %s %s %s, against %s", cause->share ? "uses" : "has",
                    show(cause, figure_of(slow->result, cause->field)).text, cause->phrase,
                    show(cause, figure_of(fast->result, cause->field)).text);
        if (!string_equal(last, cause->name))
            json_array_append_new(names, json_string(cause->name));
        last = cause->name;
    }
    text_append(sentence, last ? "." : "");
    return names;
}
