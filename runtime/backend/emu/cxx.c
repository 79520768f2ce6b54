#include "runtime/backend/emu/cxx.h"

#include "gen/base/memory.h"

#include <errno.h>
#include <fcntl.h>
#include <regex.h>
#include <spawn.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

enum { LOG_LIMIT_BYTES = 1 << 20 };

void cxx_add(Strings *command, const char *words)
{
    char *copy = string_copy(words), *rest = NULL;
    for (char *word = strtok_r(copy, " \t", &rest); word; word = strtok_r(NULL, " \t", &rest))
        strings_add(command, word);
    free(copy);
}

Strings cxx_command(void)
{
    Strings command = {0};
    const char *chosen = getenv("CXX");
    cxx_add(&command, chosen ? chosen : "");
    if (!command.count)
        strings_add(&command, "c++");
    return command;
}

void cxx_add_options(Strings *command, const Strings *options)
{
    static const struct {
        const char *nvrtc, *host;
    } kept[] = {
        {"--define-macro", "-D"}, {"-D", "-D"},     {"--undefine-macro", "-U"},    {"-U", "-U"},
        {"--include-path", "-I"}, {"-I", "-I"},     {"--pre-include", "-include"}, {"-include", "-include"},
        {"--std", "-std="},       {"-std", "-std="}};
    for (size_t k = 0; k < options->count; k++) {
        const char *option = options->items[k];
        if (string_starts(option, "-O") && strlen(option) == 3 && strchr("0123", option[2]))
            strings_add(command, option);
        for (size_t row = 0; row < COUNT_OF(kept); row++) {
            if (!string_starts(option, kept[row].nvrtc))
                continue;
            const char *value = option + strlen(kept[row].nvrtc);
            value = *value ? value + strspn(value, "= ") : ++k < options->count ? options->items[k] : NULL;
            char *argument = string_format("%s%s", kept[row].host, value ? value : "");
            if (value && !string_equal(argument, "-std=c++03")) // the built-ins need C++11
                strings_add(command, argument);
            free(argument);
            break;
        }
    }
}

static bool matches(const char *line, const char *pattern, regmatch_t groups[4])
{
    regex_t compiled;
    if (regcomp(&compiled, pattern, REG_EXTENDED) != 0)
        return false;
    const bool found = regexec(&compiled, line, 4, groups, 0) == 0;
    regfree(&compiled);
    return found;
}

// What an error line shows the source to need, if that is something that only a GPU's compiler has.
static const char *missing_feature(const char *line)
{
    static const struct {
        const char *pattern, *feature;
    } signs[] = {
        {"'asm'|in asm|put constraint|inline asm|: Error: |invalid instruction|invalid register|unknown "
         "register",
         "inline PTX"},
        {"error: '?(cuda|cub/|thrust/|cooperative_groups|mma\\.h|nv|hip/|roc|curand|cuComplex|cutlass/|cute/|"
         "crt/|sm_[0-9]|math_constants|texture_|surface_)[^ ]*(: No such file| file not found)",
         "a vendor's header"},
        {"'(__half|__nv_|__hip|__builtin_(amdgcn|nontemporal)|__cvta_|__is(Global|Shared|Constant|Local)|"
         "__dp[24]a|__v[a-z]+[24]'|__fns|__cluster|__[a-z0-9]+_r[zud]'|cudaSurface|surf[123]D|tex[123]D|"
         "erfc?inv|erfcx|normcdfinv|r?norm[34]d|rhypot|sincospi)[^ ]*( was not declared| does not name|$)",
         "a built-in that only a GPU has"},
    };
    regmatch_t groups[4];
    for (size_t k = 0; k < COUNT_OF(signs); k++)
        if (matches(line, signs[k].pattern, groups))
            return signs[k].feature;
    return NULL;
}

// Gives "FILE:LINE: what" for a line of the log that reports an error, else NULL.
static char *complaint_in(const char *line)
{
    regmatch_t groups[4];
    if (matches(line, "(undefined reference to|undefined symbol:) .*", groups))
        return string_copy(line + groups[0].rm_so);
    if (!matches(line, "(:[0-9]+)?(:[0-9]+)?: (fatal error|error|Error): ", groups))
        return NULL;
    const regoff_t place_end = groups[1].rm_so < 0 ? groups[0].rm_so : groups[1].rm_eo;
    return string_format("%.*s: %s", (int)place_end, line, line + groups[0].rm_eo);
}

// A real mistake outranks inline PTX, since a GPU's compiler would refuse it too. After a missing header or
// built-in, further errors may only be its echoes.
static bool diagnose(const char *log, Error *error)
{
    if (strstr(log, "No space left on device") || strstr(log, "Cannot create temporary file"))
        return error_set(error, ERROR_FAILED, "the C++ compiler cannot write its files: %.300s", log);
    error_cause(error, CAUSE_COMPILE, "the C++ compiler failed: %.300s", log);
    char *copy = string_copy(log), *rest = NULL;
    bool settled = false, excused = false;
    for (char *line = strtok_r(copy, "\n", &rest); line && !settled; line = strtok_r(NULL, "\n", &rest)) {
        char *complaint = complaint_in(line);
        if (!complaint)
            continue;
        const char *feature = missing_feature(line);
        if (!feature)
            error_cause(error, CAUSE_COMPILE, "%s", complaint);
        else if (!excused)
            error_cause(error, CAUSE_UNSUPPORTED, "%s (the emulator cannot run source that needs %s)",
                        complaint, feature);
        excused = true;
        settled = !string_equal(feature, "inline PTX");
        free(complaint);
    }
    free(copy);
    return false;
}

static int spawn(const Strings *command, int output, pid_t *pid)
{
    const char **arguments = memory_new(command->count + 1, sizeof *arguments);
    for (size_t k = 0; k < command->count; k++)
        arguments[k] = command->items[k];
    size_t count = 0;
    while (environ[count])
        count++;
    const char **environment = memory_new(count + 2, sizeof *environment);
    environment[0] = "LC_ALL=C"; // its messages are parsed
    for (size_t from = 0, to = 1; from < count; from++)
        if (!string_starts(environ[from], "LC_ALL="))
            environment[to++] = environ[from];

    posix_spawn_file_actions_t actions;
    posix_spawn_file_actions_init(&actions);
    posix_spawn_file_actions_adddup2(&actions, output, STDOUT_FILENO);
    posix_spawn_file_actions_adddup2(&actions, output, STDERR_FILENO);
    const int failure = posix_spawnp(pid, arguments[0] ? arguments[0] : "c++", &actions, NULL,
                                     (char **)arguments, (char **)environment);
    posix_spawn_file_actions_destroy(&actions);
    free(environment);
    free(arguments);
    return failure;
}

static void drain(int input, Text *log)
{
    char chunk[4096];
    ssize_t got;
    text_append(log, "");
    while ((got = read(input, chunk, sizeof chunk)) > 0 || (got < 0 && errno == EINTR))
        if (got > 0 && log->length < LOG_LIMIT_BYTES)
            text_add(log, chunk, (size_t)got);
}

bool cxx_run(Strings *command, Text *log, Error *error)
{
    const size_t start = log->length;
    int ends[2], status = 0;
    pid_t pid = 0;
    int failure = pipe2(ends, O_CLOEXEC) == 0 ? 0 : errno;
    if (!failure) {
        failure = spawn(command, ends[1], &pid);
        close(ends[1]);
        drain(ends[0], log);
        close(ends[0]);
    }
    if (failure)
        error_set(error, ERROR_MISSING,
                  "the emulator cannot run the C++ compiler '%s': %s; install g++, or name another in CXX",
                  command->items[0], strerror(failure));
    strings_free(command);
    while (!failure && waitpid(pid, &status, 0) < 0 && errno == EINTR)
        continue;
    return !failure && (status == 0 || diagnose(log->data + start, error));
}
