#include "runtime/report/figures.h"

#include "gen/base/key_set.h"
#include "gen/base/memory.h"

#include <math.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>

Figure figure_format(const char *format, ...)
{
    Figure figure;
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(figure.text, sizeof figure.text, format, arguments);
    va_end(arguments);
    return figure;
}

Figure figure_count(double count)
{
    Figure figure = {0};
    if (!(fabs(count) < 1e18)) {
        snprintf(figure.text, sizeof figure.text, "%.3g", count);
        return figure;
    }
    char digits[32], *to = figure.text;
    const int length = snprintf(digits, sizeof digits, "%.0f", fabs(count));
    if (count < 0)
        *to++ = '-';
    for (int k = 0; k < length; k++) {
        if (k && (length - k) % 3 == 0)
            *to++ = ',';
        *to++ = digits[k];
    }
    return figure;
}

Figure figure_number(double value)
{
    const double size = fabs(value);
    if (!(size < 999.95))
        return figure_count(value);
    Figure figure;
    if (size < 0.1)
        snprintf(figure.text, sizeof figure.text, "%.3g", value);
    else
        snprintf(figure.text, sizeof figure.text, "%.*f", size < 9.9995 ? 3 : size < 99.995 ? 2 : 1, value);
    return figure;
}

Figure figure_percent(double share)
{
    Figure figure;
    const bool tiny = share != 0 && fabs(share) < 0.0005;
    snprintf(figure.text, sizeof figure.text, tiny || fabs(share) > 1e6 ? "%.2g%%" : "%.1f%%", share * 100);
    return figure;
}

Figure figure_ratio(double ratio)
{
    Figure figure;
    if (ratio < 0.1 || ratio > 1e6)
        snprintf(figure.text, sizeof figure.text, "%.2gx", ratio);
    else
        snprintf(figure.text, sizeof figure.text, "%.*fx", ratio < 9.995 ? 2 : ratio < 99.95, ratio);
    return figure;
}

TimeUnit figure_time_unit(double shortest_us)
{
    if (shortest_us >= 1e6)
        return (TimeUnit){"s", 1e6};
    return shortest_us >= 1e3 ? (TimeUnit){"ms", 1e3} : (TimeUnit){"us", 1};
}

Figure figure_time(double time_us)
{
    const TimeUnit unit = figure_time_unit(time_us);
    Figure figure;
    snprintf(figure.text, sizeof figure.text, "%.40s %s", figure_number(time_us / unit.us).text, unit.name);
    return figure;
}

Figure figure_value(const json_t *value)
{
    static const char *const suffixes[] = {"", "Ki", "Mi", "Gi"};
    Figure figure;
    long long whole = json_integer_value(value);
    if (whole >= 4096 && (whole % 1000 || whole % (1 << 20) == 0)) {
        size_t unit = 0;
        for (; whole % 1024 == 0 && unit + 1 < COUNT_OF(suffixes); unit++)
            whole /= 1024;
        snprintf(figure.text, sizeof figure.text, "%lld%s", whole, suffixes[unit]);
        return figure;
    }
    Text text = {0};
    data_append_value(&text, value);
    size_t length = MIN(text.length, sizeof figure.text - 4);
    while (length > 0 && ((unsigned char)text.data[length] & 0xC0) == 0x80) // not inside a character
        length--;
    snprintf(figure.text, sizeof figure.text, "%.*s%s", (int)length, text.data,
             length < text.length ? "..." : "");
    text_free(&text);
    return figure;
}

Figure figure_metric(const char *name, const json_t *value)
{
    const double number = json_number_value(value);
    if (!json_is_number(value))
        return figure_value(value);
    if (string_equal(name, "share") || string_ends(name, "_share"))
        return figure_percent(number);
    return json_is_integer(value) ? figure_count(number) : figure_number(number);
}

Figure figure_counter(CounterUnit unit, double value)
{
    switch (unit) {
    case COUNTER_UNIT_BYTES:
        return value >= 0 && value < 0x1p63 ? figure_format("%s", size_text((uint64_t)value).text)
                                            : figure_count(value);
    case COUNTER_UNIT_PERCENT:
        return figure_percent(value / 100);
    case COUNTER_UNIT_NANOSECONDS:
        return figure_format("%s ns", figure_count(value).text);
    default:
        return value == floor(value) ? figure_count(value) : figure_number(value);
    }
}

Figure figure_limiter(const Result *result)
{
    const LimiterKind kind = result->limiter.kind;
    const double busy_pct = kind && result->counters ? limiter_busy_pct(kind, result->counters) : 0;
    return busy_pct > 0 ? figure_format("%s %.0f%%", limiter_name(kind), busy_pct)
                        : figure_format("%s", limiter_name(kind));
}

void figure_pairs(Text *text, const json_t *values, const Names *names, bool varying)
{
    const char *name, *space = "";
    json_t *value;
    text_append(text, "");
    json_object_foreach((json_t *)values, name, value)
    {
        if (names && names_vary(names, name) != varying)
            continue;
        text_printf(text, "%s%s=%s", space, name, figure_value(value).text);
        space = " ";
    }
}

void figure_changed(Text *text, const json_t *values, const json_t *others)
{
    json_t *changed = json_object(), *value;
    const char *name;
    json_object_foreach((json_t *)values, name, value)
    {
        if (!json_equal(value, json_object_get(others, name)))
            json_object_set(changed, name, value);
    }
    figure_pairs(text, changed, NULL, true);
    json_decref(changed);
}

void figure_ranges(Text *text, const json_t *numbers)
{
    text_append(text, "");
    for (size_t k = 0; k < json_array_size(numbers); k++) {
        const double first = json_number_value(json_array_get(numbers, k));
        double last = first;
        text_printf(text, "%s%.0f", k ? ", " : "", first);
        while (k + 1 < json_array_size(numbers) &&
               json_number_value(json_array_get(numbers, k + 1)) == last + 1)
            last = json_number_value(json_array_get(numbers, ++k));
        if (last > first)
            text_printf(text, "%s%.0f", last > first + 1 ? "-" : ", ", last);
    }
}

json_t *result_part(const Result *result, Part part)
{
    json_t *const parts[] = {result->case_values, result->axes, result->metrics, result->extra};
    return parts[part];
}

bool names_vary(const Names *names, const char *name)
{
    for (size_t k = 0; k < names->count; k++)
        if (string_equal(names->items[k].text, name))
            return names->items[k].varies;
    return false;
}

static void add_names(Names *names, KeySet *places, json_t *values)
{
    const char *name;
    json_t *value;
    size_t next = 0; // most results have the same names in the same order
    json_object_foreach(values, name, value)
    {
        if (json_is_array(value) || json_is_object(value))
            continue;
        size_t place = next;
        const bool expected = next < names->count && string_equal(names->items[next].text, name);
        if (!expected && (key_set_add(places, name, &place) || !names->items)) {
            names->items = memory_grow(names->items, names->count++, sizeof *names->items);
            names->items[place] = (Name){name, value, false};
        }
        names->items[place].varies |= !json_equal(names->items[place].first, value);
        next = place + 1;
    }
}

Names results_names(Result *const *results, size_t count, Part part)
{
    Names names = {0};
    KeySet places = {0};
    size_t fewest = SIZE_MAX, most = 0;
    for (size_t k = 0; k < count; k++) {
        json_t *values = result_part(results[k], part);
        if (k > 0 && values == result_part(results[k - 1], part))
            continue;
        add_names(&names, &places, values);
        fewest = MIN(fewest, json_object_size(values));
        most = MAX(most, json_object_size(values));
    }
    key_set_free(&places);
    // Joined runs may differ in which names they set at all.
    for (size_t k = 0; k < count && part <= PART_AXES && (fewest != names.count || most != fewest); k++) {
        const json_t *values = result_part(results[k], part);
        for (size_t n = 0; n < names.count && json_object_size(values) != names.count; n++)
            names.items[n].varies |= !json_object_get(values, names.items[n].text);
    }
    return names;
}

void figure_common(Text *text, Result *const *group, size_t count, Part part, const Names *all)
{
    const Names names = results_names(group, count, part);
    for (size_t k = 0; k < names.count; k++)
        if (!names.items[k].varies && names_vary(all, names.items[k].text))
            text_printf(text, " %s=%s", names.items[k].text, figure_value(names.items[k].first).text);
    free(names.items);
}

char *run_title(const Run *run)
{
    const char *device = data_string(run->device, "name");
    if (*device)
        return string_format("%s on %s", run->spec, device);
    return run->arch && *run->arch ? string_format("%s for %s", run->spec, run->arch)
                                   : string_copy(run->spec);
}
