// Where a command's results go: the terminal, and the files that its options name.
#pragma once

#include "cli/options.h"
#include "gen/base/file.h"
#include "runtime/report/table.h"

// The stream for text meant for people: standard output, or standard error when a file option is `-`.
FILE *output_terminal(const Options *options);
TableOptions output_table(const Options *options);

// Refuses, before any work is done, an output file that could not or must not be written afterwards.
bool output_check(const Options *options, Error *error);

// Writes one file in one step; `-` is standard output, and a NULL path does nothing.
bool output_file(const char *path, FileWriter *write, const void *content, Error *error);
bool output_json(const Options *options, const char *key, json_t *list, Error *error); // takes the list

// Adds their findings to ranked runs, and writes each file that the options name.
bool output_files(const Options *options, const Runs *runs, Error *error);

// Writes the files, and prints the tables of ranked runs. `stored` says that they are under --out too.
bool output_results(const Options *options, const Runs *runs, bool stored, Error *error);
