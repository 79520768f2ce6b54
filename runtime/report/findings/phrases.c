// Pieces of text that several findings use.
#include "runtime/report/findings/parts.h"

#include <math.h>

Figure phrase_ratio(double size)
{
    return figure_ratio(exp(size));
}

json_t *phrase_ratio_value(double size)
{
    return json_real(round(exp(fmin(size, 200)) * 1e4) / 1e4);
}

Figure phrase_level(const Factor *factor, size_t level)
{
    const json_t *value = json_array_get(factor->values, level);
    return json_is_null(value) ? (Figure){"(unset)"} : figure_value(value);
}

const char *phrase_separator(size_t place, size_t count)
{
    return place == 0 ? "" : place + 1 < count ? ", " : " and ";
}

const char *phrase_separator_or(size_t place, size_t count)
{
    return place > 0 && place + 1 == count ? " or " : phrase_separator(place, count);
}

json_t *phrase_example(const Point *fast, const Point *slow)
{
    return json_pack("[o, o]", data_new_string(fast->result->id), data_new_string(slow->result->id));
}

void phrase_values(Text *text, const Design *design, size_t point, bool of_case)
{
    const char *space = "";
    text_append(text, "");
    for (const Factor *factor = design->factors; factor < design->factors + design->factor_count; factor++) {
        if (factor->of_case != of_case)
            continue;
        text_printf(text, "%s%s=%s", space, factor->name, phrase_level(factor, factor->levels[point]).text);
        space = " ";
    }
}
