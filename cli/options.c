#include "cli/options.h"

#include "gen/base/memory.h"
#include "gen/base/text.h"

#include <errno.h>
#include <math.h>
#include <string.h>

// The place of a word in a list, from 1; 0 if it is not there.
static int place_in(const char *list, const char *separator, const char *word)
{
    for (int place = 1; *list; place++) {
        const size_t length = strcspn(list, separator);
        if (length == strlen(word) && strncmp(list, word, length) == 0)
            return place;
        list += length + (list[length] != '\0');
    }
    return 0;
}

bool option_applies(const Option *option, const char *command)
{
    return string_equal(option->commands, "*") || place_in(option->commands, " ", command);
}

static bool parse_integer(const Option *option, const char *text, int64_t *value, Error *error)
{
    char *end;
    errno = 0;
    *value = strtoll(text, &end, 10);
    if (end != text && !*end && !errno && *value >= option->least && *value <= option->most)
        return true;
    if (option->most >= INT32_MAX)
        return error_set(error, ERROR_USAGE, "expected a whole number from %lld up",
                         (long long)option->least);
    return error_set(error, ERROR_USAGE, "expected a whole number from %lld to %lld",
                     (long long)option->least, (long long)option->most);
}

static bool parse_duration(const char *text, double *seconds, Error *error)
{
    static const struct {
        const char *suffix;
        double seconds;
    } units[] = {{"", 1}, {"ms", 1e-3}, {"s", 1}, {"m", 60}, {"min", 60}, {"h", 3600}, {"d", 86400}};
    char *end;
    const double value = strtod(text, &end);
    for (size_t k = 0; k < COUNT_OF(units); k++) {
        *seconds = value * units[k].seconds;
        if (end != text && value > 0 && isfinite(*seconds) && string_equal(end, units[k].suffix))
            return true;
    }
    return error_set(error, ERROR_USAGE, "expected a time above zero, such as 30, 90s, 10m or 8h");
}

static bool parse_percent(const char *text, double *share, Error *error)
{
    char *end;
    *share = strtod(text, &end) / 100;
    if (end != text && *share >= 0 && isfinite(*share) && (!*end || string_equal(end, "%")))
        return true;
    return error_set(error, ERROR_USAGE, "expected a percentage, such as 3%%");
}

static bool parse_shard(const char *text, Options *options, Error *error)
{
    char *slash, *end = NULL;
    const long index = strtol(text, &slash, 10);
    const long count = *slash == '/' ? strtol(slash + 1, &end, 10) : 0;
    if (slash == text || !end || *end || index < 0 || index >= count || count > 1000000)
        return error_set(error, ERROR_USAGE, "expected I/N with I from 0 to N - 1, such as 0/4");
    options->sweep.selection.shard.index = (unsigned)index;
    options->sweep.selection.shard.count = (unsigned)count;
    return true;
}

static bool add_override(const char *text, Options *options, Error *error)
{
    Overrides *overrides = &options->sweep.selection.overrides;
    const size_t before = overrides->count;
    const Override *added = overrides_parse(overrides, text, error);
    if (added && overrides->count == before)
        notify(&options->environment, NOTICE_WARNING,
               "--set %s is given twice, and only the last counts; for several values, write --set %s=A,B",
               added->name, added->name);
    return added != NULL;
}

static bool add_names(const char *text, Strings *names, Error *error)
{
    for (size_t length;; text += length + 1) {
        length = strcspn(text, ",");
        if (!length)
            return error_set(error, ERROR_USAGE, "a name is empty");
        strings_printf(names, "%.*s", (int)length, text);
        if (!text[length])
            return true;
    }
}

static bool assign(const Option *option, const char *text, Options *options, Error *error)
{
    void *field = (char *)options + option->offset;
    switch (option->type) {
    case OPTION_LIST:
        strings_add(field, text);
        return true;
    case OPTION_NAMES:
        return add_names(text, field, error);
    case OPTION_ID:
        strings_add(&options->ids, text);
        *(const char **)field = text;
        return *text || error_set(error, ERROR_USAGE, "the value is empty");
    case OPTION_INTEGER:
        return parse_integer(option, text, field, error);
    case OPTION_DURATION:
        return parse_duration(text, field, error);
    case OPTION_PERCENT:
        return parse_percent(text, field, error);
    case OPTION_SHARD:
        return parse_shard(text, options, error);
    case OPTION_ENUM:
        *(int *)field = place_in(option->value, "|", text);
        return *(int *)field || error_set(error, ERROR_USAGE, "expected one of %s", option->value);
    default:
        if (option->type == OPTION_CHOICE && !place_in(option->value, "|", text))
            return error_set(error, ERROR_USAGE, "expected one of %s", option->value);
        *(const char **)field = text;
        return *text || error_set(error, ERROR_USAGE, "the value is empty");
    }
}

static const Option *find_option(const char *name, const char *command, Error *error)
{
    const Option *nearest = NULL;
    for (const Option *option = option_table; option->name; option++) {
        const bool applies = option_applies(option, command);
        if (string_equal(option->name, name)) {
            if (applies)
                return option;
            error_set(error, ERROR_USAGE, "--%s is not an option of %s, but of: %s", name, command,
                      option->commands);
            return NULL;
        }
        if (applies &&
            (!nearest || string_distance(name, option->name) < string_distance(name, nearest->name)))
            nearest = option;
    }
    error_set(error, ERROR_USAGE, "unknown option --%s; the nearest is --%s", name,
              nearest ? nearest->name : "help");
    return NULL;
}

// Reads the option at argv[*at], and moves *at to its value if that is a word of its own.
static bool parse_option(char **argv, int *at, Options *options, Error *error)
{
    const char *word = argv[*at] + 2, *equals = strchr(word, '=');
    char *name = string_format("%.*s", (int)strcspn(word, "="), word);
    const Option *option = find_option(name, argv[1], error);
    free(name);
    if (!option)
        return false;
    if (option->type == OPTION_FLAG) {
        *(bool *)((char *)options + option->offset) = true;
        return !equals || error_set(error, ERROR_USAGE, "--%s takes no value", option->name);
    }
    const char *value = equals ? equals + 1 : argv[++*at];
    if (!value || (!equals && string_starts(value, "--")))
        return error_set(error, ERROR_USAGE, "--%s needs a value: %s", option->name, option->value);
    if (option->type == OPTION_OVERRIDE)
        return add_override(value, options, error);
    return assign(option, value, options, error) || error_prefix(error, "--%s %s", option->name, value);
}

static bool check_together(const Options *options, Error *error)
{
    if (options->environment.warp != 32 && options->environment.warp != 64)
        return error_set(error, ERROR_USAGE, "--warp %lld: expected 32 or 64",
                         (long long)options->environment.warp);
    if (options->passed.count && !options->slurm)
        return error_set(error, ERROR_USAGE, "what follows -- is for sbatch, and needs --slurm N");
    return true;
}

// HEDDLE_JOBS stands for --jobs where the command line has none.
static bool read_jobs_variable(const char *command, Options *options, Error *error)
{
    const char *text = getenv("HEDDLE_JOBS");
    Error not_its_option;
    const Option *option = text && *text ? find_option("jobs", command, &not_its_option) : NULL;
    return !option || options->environment.jobs || assign(option, text, options, error) ||
           error_prefix(error, "HEDDLE_JOBS=%s", text);
}

bool options_parse(int argc, char **argv, Options *options, Error *error)
{
    options->build.max_registers = options->build.max_spill_bytes = -1;
    options->fail_slower = -1;
    for (const Option *option = option_table; option->name; option++)
        if (option->fallback && !assign(option, option->fallback, options, error))
            return false;
    for (int k = 0; k < argc; k++)
        strings_add(&options->environment.command, argv[k]);
    bool passing = false;
    for (int k = 2; k < argc; k++) {
        if (passing)
            strings_add(&options->passed, argv[k]);
        else if (string_equal(argv[k], "--"))
            passing = true;
        else if (string_equal(argv[k], "-h"))
            options->help = true;
        else if (argv[k][0] != '-' || !argv[k][1])
            strings_add(&options->words, argv[k]);
        else if (argv[k][1] != '-')
            return error_set(error, ERROR_USAGE, "unknown option %s; options start with two dashes", argv[k]);
        else if (!parse_option(argv, &k, options, error))
            return false;
    }
    if (options->ids.count > 1 && !place_in("explain report", " ", argv[1]))
        notify(&options->environment, NOTICE_WARNING, "--id is given twice, and only the last counts");
    else if (options->ids.count > 2)
        return error_set(error, ERROR_USAGE, "--id is given %zu times; two variants go side by side",
                         options->ids.count);
    return read_jobs_variable(argv[1], options, error) && check_together(options, error);
}

void options_free(Options *options)
{
    strings_free(&options->words);
    strings_free(&options->passed);
    strings_free(&options->ids);
    strings_free(&options->sweep.selection.given.data);
    strings_free(&options->sweep.selection.given.answers);
    strings_free(&options->environment.command);
    strings_free(&options->environment.folders);
    strings_free(&options->sweep.metrics);
    overrides_free(&options->sweep.selection.overrides);
}
