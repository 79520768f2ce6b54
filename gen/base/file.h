// Files and paths. Errors name the path and the system's reason. The caller frees every `char *`.
#pragma once

#include "gen/base/hash.h"

#include <stdio.h>

// Appends the file to `contents`. A file longer than `limit_bytes` is refused.
bool file_read(const char *path, size_t limit_bytes, Text *contents, Error *error);

// The same for what a person wrote: drops a UTF-8 byte order mark, turns CRLF and CR into LF, and
// refuses UTF-16 and binary files.
bool file_read_text(const char *path, size_t limit_bytes, Text *contents, Error *error);

// Makes the folders above `path`, then replaces it in one step: a reader sees all or nothing.
bool file_write(const char *path, const void *bytes, size_t length, Error *error);

// The same for what `write` puts on a stream.
typedef void FileWriter(FILE *file, const void *content);
bool file_write_through(const char *path, FileWriter *write, const void *content, Error *error);

Hash file_hash(const char *path);  // of its contents; empty unless it is a plain file that can be read
Hash file_stamp(const char *path); // of its identity, size and time, which change when it is written

bool file_is_same(const char *a, const char *b); // both exist, and are one file under any links
bool file_exists(const char *path);              // anything but a folder
bool folder_exists(const char *path);
bool folder_make(const char *path, Error *error); // with its parents

// Appends the name of each file that ends in `suffix`, without it and followed by a NUL, in order.
void folder_list(const char *folder, const char *suffix, Text *names);

char *path_join(const char *folder, const char *name); // an absolute `name` stands alone
char *path_folder(const char *path);                   // "." for a bare name
const char *path_name(const char *path);               // points into `path`
char *path_executable(void);

// The folder that holds the shipped `templates/` and `specs/`: `share/heddle` of an installation, or the
// checkout in which the executable was built.
char *path_shipped(Error *error);
