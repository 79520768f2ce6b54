#include "gen/base/file.h"

#include "gen/base/memory.h"

#include <dirent.h>
#include <errno.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

bool file_read(const char *path, size_t limit_bytes, Text *contents, Error *error)
{
    FILE *file = fopen(path, "rbe");
    if (!file)
        return error_set(error, ERROR_USAGE, "cannot read %s: %s", path, strerror(errno));
    char chunk[1 << 16];
    size_t total = 0, got;
    do {
        got = fread(chunk, 1, sizeof chunk, file);
        text_add(contents, chunk, got);
        total += got;
    } while (got == sizeof chunk && total <= limit_bytes);
    const int failure = ferror(file) ? errno : 0;
    fclose(file);
    if (failure)
        return error_set(error, ERROR_USAGE, "cannot read %s: %s", path, strerror(failure));
    if (total > limit_bytes)
        return error_set(error, ERROR_USAGE, "%s is larger than the limit of %s", path,
                         size_text(limit_bytes).text);
    return true;
}

bool file_read_text(const char *path, size_t limit_bytes, Text *contents, Error *error)
{
    const size_t start = contents->length;
    if (!file_read(path, limit_bytes, contents, error))
        return false;
    char *to = contents->data + start;
    const char *from = to, *end = contents->data + contents->length;
    if (memchr(from, '\0', (size_t)(end - from)))
        return error_set(error, ERROR_USAGE, "%s:1: the file is UTF-16 or binary; save it as UTF-8", path);
    if (string_starts(from, "\xEF\xBB\xBF"))
        from += 3;
    for (; from < end; from++) {
        if (*from != '\r')
            *to++ = *from;
        else if (from[1] != '\n')
            *to++ = '\n';
    }
    *to = '\0';
    contents->length = (size_t)(to - contents->data);
    return true;
}

static bool write_whole(const char *path, const void *bytes, size_t length)
{
    FILE *file = fopen(path, "wbe");
    if (!file)
        return false;
    const bool written = length == 0 || fwrite(bytes, 1, length, file) == length;
    return fclose(file) == 0 && written;
}

bool file_write(const char *path, const void *bytes, size_t length, Error *error)
{
    char *folder = path_folder(path);
    bool ok = folder_make(folder, error);
    free(folder);
    if (!ok)
        return false;

    // A rename would replace a device, a pipe or a link such as /dev/stdout instead of writing to it.
    struct stat status;
    const bool in_place = lstat(path, &status) == 0 && !S_ISREG(status.st_mode);
    char host[64] = "";
    gethostname(host, sizeof host - 1); // the nodes of a cluster share folders, and process ids repeat
    char *partial = string_format("%s.%s.%ld.partial", path, host, (long)getpid());
    ok = in_place ? write_whole(path, bytes, length)
                  : write_whole(partial, bytes, length) && rename(partial, path) == 0;
    if (!ok) {
        error_set(error, ERROR_USAGE, "cannot write %s: %s", path, strerror(errno));
        unlink(partial);
    }
    free(partial);
    return ok;
}

bool file_write_through(const char *path, FileWriter *write, const void *content, Error *error)
{
    char *bytes = NULL;
    size_t length = 0;
    FILE *memory = open_memstream(&bytes, &length);
    if (memory)
        write(memory, content);
    const bool ok = memory && fclose(memory) == 0
                        ? file_write(path, bytes, length, error)
                        : error_set(error, ERROR_USAGE, "cannot write %s: %s", path, strerror(errno));
    free(bytes);
    return ok;
}

bool file_is_same(const char *a, const char *b)
{
    struct stat first, second;
    return stat(a, &first) == 0 && stat(b, &second) == 0 && first.st_dev == second.st_dev &&
           first.st_ino == second.st_ino;
}

Hash file_hash(const char *path)
{
    struct stat status;
    FILE *file = stat(path, &status) == 0 && S_ISREG(status.st_mode) ? fopen(path, "rbe") : NULL;
    if (!file)
        return (Hash){0};
    const Hash hash = hash_stream(file);
    fclose(file);
    return hash;
}

Hash file_stamp(const char *path)
{
    struct stat status = {0};
    stat(path, &status);
    const int64_t facts[] = {(int64_t)status.st_ino, status.st_size, status.st_ctim.tv_sec,
                             status.st_ctim.tv_nsec};
    return hash_bytes(facts, sizeof facts);
}

bool file_exists(const char *path)
{
    struct stat status;
    return stat(path, &status) == 0 && !S_ISDIR(status.st_mode);
}

bool folder_exists(const char *path)
{
    struct stat status;
    return stat(path, &status) == 0 && S_ISDIR(status.st_mode);
}

bool folder_make(const char *path, Error *error)
{
    if (folder_exists(path))
        return true;
    char *parent = path_folder(path);
    const bool ok = string_equal(parent, path) || folder_make(parent, error);
    free(parent);
    if (!ok || mkdir(path, 0777) == 0)
        return ok;
    const int failure = errno;
    return folder_exists(path) ||
           error_set(error, ERROR_USAGE, "cannot make the folder %s: %s", path, strerror(failure));
}

void folder_list(const char *folder, const char *suffix, Text *names)
{
    struct dirent **entries = NULL;
    const int count = scandir(folder, &entries, NULL, alphasort);
    for (int k = 0; k < count; k++) {
        const char *name = entries[k]->d_name;
        if (name[0] != '.' && string_ends(name, suffix)) {
            text_add(names, name, strlen(name) - strlen(suffix));
            text_add(names, "", 1);
        }
        free(entries[k]);
    }
    free(entries);
}

char *path_join(const char *folder, const char *name)
{
    if (name[0] == '/' || string_equal(folder, "."))
        return string_copy(name);
    return string_format("%s%s%s", folder, string_ends(folder, "/") ? "" : "/", name);
}

char *path_folder(const char *path)
{
    const char *slash = strrchr(path, '/');
    if (!slash)
        return string_copy(".");
    return string_format("%.*s", slash == path ? 1 : (int)(slash - path), path);
}

const char *path_name(const char *path)
{
    const char *slash = strrchr(path, '/');
    return slash ? slash + 1 : path;
}

char *path_executable(void)
{
    char *path = realpath("/proc/self/exe", NULL);
    return path ? path : string_copy("heddle");
}

char *path_shipped(Error *error)
{
    static const char *const places[] = {"../share/heddle", "../..", "../../..", "../../../.."};
    char *executable = path_executable(), *bin = path_folder(executable), *found = NULL;
    for (size_t k = 0; k < COUNT_OF(places) && !found; k++) {
        char *root = path_join(bin, places[k]), *mark = path_join(root, "templates/targets.lua");
        if (file_exists(mark))
            found = realpath(root, NULL);
        free(root);
        free(mark);
    }
    if (!found)
        error_set(error, ERROR_MISSING,
                  "the shipped templates are not in %s/../share/heddle; copy the whole folder that "
                  "`scons install` makes, not the executable alone",
                  bin);
    free(executable);
    free(bin);
    return found;
}
