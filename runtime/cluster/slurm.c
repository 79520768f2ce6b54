#include "runtime/cluster/slurm.h"

#include "gen/base/file.h"
#include "gen/base/hash.h"
#include "gen/base/memory.h"
#include "runtime/cluster/script.h"

#include <errno.h>
#include <fcntl.h>
#include <spawn.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

// A word that ends in * stands for every option that starts with it.
static const char *const REFUSED[] = {"--wrap", "--test-only", NULL};
static const char *const ONLY_FOR_MERGE[] = {"--wait", "-W", NULL};
static const char *const ONLY_FOR_TASKS[] = {"--array", "-a*",          "--output", "-o*", "--error",
                                             "-e*",     "--dependency", "-d*",      NULL};
static const char *const GPUS[] = {
    "--gres*",          "--gpu*",          "-G*", "--cpus-per-gpu", "--mem-per-gpu",
    "--ntasks-per-gpu", "--tres-per-task", NULL};
static const char *const NOTHING[] = {NULL};

typedef struct {
    char **words; // owned
    size_t count;
} CommandLine;

static void add_word(CommandLine *line, char *word)
{
    line->words = memory_grow(line->words, line->count, sizeof *line->words);
    line->words[line->count++] = word;
}

static bool is_among(const char *word, const char *const *names)
{
    for (; *names; names++) {
        size_t length = strcspn(*names, "*");
        if (strncmp(word, *names, length) == 0 && ((*names)[length] || !word[length] || word[length] == '='))
            return true;
    }
    return false;
}

// Adds the user's options, but for those in either list and their values.
static void add_options(CommandLine *line, Strings options, const char *const *less,
                        const char *const *also_less)
{
    bool dropping = false;
    for (size_t k = 0; k < options.count; k++) {
        const char *word = options.items[k];
        if (word[0] == '-')
            dropping = is_among(word, less) || is_among(word, also_less);
        if (!dropping)
            add_word(line, string_copy(word));
    }
}

// In a file pattern % must be doubled.
static void add_log(CommandLine *line, const char *folder, const char *pattern)
{
    Text word = {0};
    text_append(&word, "--output=");
    if (script_opens_log(folder)) {
        text_append(&word, "/dev/null");
    } else {
        for (const char *c = folder; *c; c++)
            text_printf(&word, *c == '%' ? "%c%%" : "%c", *c);
        text_printf(&word, "/%s", pattern);
    }
    add_word(line, text_take(&word));
    add_word(line, string_copy("--open-mode=append"));
}

static CommandLine start_line(const char *job_name)
{
    CommandLine line = {0};
    add_word(&line, string_copy("sbatch"));
    add_word(&line, string_copy("--parsable"));
    add_word(&line, string_format("--job-name=%s", job_name));
    return line;
}

static char *take_capture(int capture)
{
    char bytes[1500];
    ssize_t length = pread(capture, bytes, sizeof bytes, 0);
    close(capture);
    while (length > 0 && bytes[length - 1] == '\n')
        length--;
    return string_format("%.*s", (int)MAX(length, 0), length > 0 ? bytes : "");
}

// Returns 0 or the reason that sbatch could not be started.
static int run_sbatch(char **words, int *status, char **said, char **complaint)
{
    int out = memfd_create("out", MFD_CLOEXEC), err = memfd_create("err", MFD_CLOEXEC);
    posix_spawn_file_actions_t actions;
    posix_spawn_file_actions_init(&actions);
    posix_spawn_file_actions_addopen(&actions, STDIN_FILENO, "/dev/null", O_RDONLY, 0);
    posix_spawn_file_actions_adddup2(&actions, out, STDOUT_FILENO);
    posix_spawn_file_actions_adddup2(&actions, err, STDERR_FILENO);
    pid_t child;
    int failure = posix_spawnp(&child, "sbatch", &actions, NULL, words, environ);
    posix_spawn_file_actions_destroy(&actions);
    while (!failure && waitpid(child, status, 0) < 0 && errno == EINTR)
        continue;
    *said = take_capture(out);
    *complaint = take_capture(err);
    return failure;
}

// A site's wrapper may print more than the id, which is on the last line.
static unsigned long job_id_in(const char *said)
{
    const char *line = strrchr(said, '\n');
    line = line ? line + 1 : said;
    if (string_starts(line, "Submitted batch job "))
        line = strpbrk(line, "0123456789");
    return line && *line >= '0' && *line <= '9' ? strtoul(line, NULL, 10) : 0;
}

// Takes the line. `*id` is set if the job was accepted, even where --wait then reports that it failed.
static bool submit(CommandLine line, const char *folder, const char *script, unsigned long *id, Error *error)
{
    add_word(&line, path_join(folder, script));
    add_word(&line, NULL);
    int status = 0;
    char *said, *complaint;
    int failure = run_sbatch(line.words, &status, &said, &complaint);
    *id = job_id_in(said);
    if (failure)
        error_set(error, ERROR_MISSING, "--slurm needs sbatch on the PATH: %s", strerror(failure));
    else if (!*id)
        error_set(error, ERROR_USAGE, "sbatch did not accept the job: %s", *complaint ? complaint : said);
    else if (status)
        error_set(error, ERROR_FAILED, "job %lu failed; see the logs in %s", *id, folder);
    free(said);
    free(complaint);
    for (size_t k = 0; k < line.count; k++)
        free(line.words[k]);
    free(line.words);
    return *id && !status;
}

static bool submit_tasks(const SlurmRequest *request, SlurmJobs *jobs, Error *error)
{
    CommandLine line = start_line("heddle");
    add_word(&line, string_format("--array=0-%u", request->shard_count - 1));
    add_word(&line, string_copy("--requeue"));
    add_log(&line, jobs->folder, "task-%a.log");
    add_options(&line, request->sbatch, ONLY_FOR_MERGE, NOTHING);
    return submit(line, jobs->folder, "tasks.sh", &jobs->array_id, error);
}

// `afterok` would wait for ever after one failed task.
static bool submit_merge(const SlurmRequest *request, const char *const *less, SlurmJobs *jobs, Error *error)
{
    CommandLine line = start_line("heddle-merge");
    add_log(&line, jobs->folder, "merge.log");
    add_options(&line, request->sbatch, ONLY_FOR_TASKS, less);
    add_word(&line, string_format("--dependency=afterany:%lu", jobs->array_id));
    return submit(line, jobs->folder, "merge.sh", &jobs->merge_id, error);
}

static bool check_options(Strings options, Error *error)
{
    for (size_t k = 0; k < options.count; k++) {
        const char *word = options.items[k];
        bool may_be_value = k > 0 && options.items[k - 1][0] == '-' && !strchr(options.items[k - 1], '=');
        if (is_among(word, REFUSED) || (word[0] != '-' && !may_be_value))
            return error_set(error, ERROR_USAGE,
                             "'%s' cannot go to sbatch: heddle submits scripts of its own", word);
    }
    return true;
}

// The same sweep always gets the same folder, so that --resume finds its stores; another never shares them.
static char *folder_for(const SlurmRequest *request, const char *start)
{
    Hash hash = hash_string(start);
    for (size_t k = 0; k < request->run.count; k++)
        hash_add_string(&hash, request->run.items[k]);
    char *out = path_join(start, request->out);
    char *folder = string_format("%s/slurm/%.8s-%u", out, hash.hex, request->shard_count);
    free(out);
    return folder;
}

static bool write_script(const char *folder, const char *name, char *script, Error *error)
{
    char *path = path_join(folder, name);
    bool ok = file_write(path, script, strlen(script), error);
    free(path);
    free(script);
    return ok;
}

bool slurm_submit(const SlurmRequest *request, SlurmJobs *jobs, Error *error)
{
    *jobs = (SlurmJobs){0};
    if (!check_options(request->sbatch, error))
        return false;
    char *start = getcwd(NULL, 0);
    if (!start)
        return error_set(error, ERROR_USAGE, "cannot tell the current folder: %s", strerror(errno));
    char *folder = jobs->folder = folder_for(request, start);
    bool ok = write_script(folder, "tasks.sh", script_for_tasks(request, start, folder), error) &&
              write_script(folder, "merge.sh", script_for_merge(request, start, folder), error) &&
              submit_tasks(request, jobs, error);
    free(start);
    if (!ok)
        return false;

    // The merge needs no GPU, but some partitions refuse a job that asks for none.
    ok = submit_merge(request, GPUS, jobs, error) ||
         (!jobs->merge_id && submit_merge(request, NOTHING, jobs, error));
    if (!jobs->merge_id)
        error_prefix(error,
                     "job array %lu is submitted, but its merge is not; afterwards, run `sh %s/merge.sh`",
                     jobs->array_id, folder);
    return ok;
}
