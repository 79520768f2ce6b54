#include "gen/base/file.h"
#include "gen/base/memory.h"
#include "gen/spec.h"

#include <string.h>

static void add_folder(SearchPath *path, const char *folder)
{
    path->folders = memory_grow(path->folders, path->count, sizeof *path->folders);
    path->folders[path->count++] = string_copy(folder);
}

bool search_path_init(SearchPath *path, const Strings *folders, Error *error)
{
    *path = (SearchPath){0};
    for (size_t k = 0; k < folders->count; k++) {
        if (!folder_exists(folders->items[k]))
            return error_set(error, ERROR_USAGE, "--path %s: no such folder", folders->items[k]);
        add_folder(path, folders->items[k]);
    }
    char *listed = string_copy(getenv("HEDDLE_PATH"));
    for (char *rest = listed; rest;) {
        const char *folder = strsep(&rest, ":");
        if (*folder)
            add_folder(path, folder);
    }
    free(listed);
    path->shipped = path_shipped(error);
    return path->shipped != NULL;
}

void search_path_free(SearchPath *path)
{
    for (size_t k = 0; k < path->count; k++)
        free(path->folders[k]);
    free(path->folders);
    free(path->shipped);
    *path = (SearchPath){0};
}
