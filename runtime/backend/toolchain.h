// What the vendors' compilers have in common: their command lines, their logs and their installations.
#pragma once

#include "runtime/backend/compiler.h"

// Always false: ERROR_USAGE with the list of `known` names.
bool toolchain_unknown_target(const char *compiler, const char *target, const Strings *known, Error *error);

// Eight digits that tell builds of one release of a library apart, wherever it is installed.
typedef struct {
    char hex[9];
} Fingerprint;
Fingerprint toolchain_fingerprint(const char *library_file);

// The folder above the one that holds the library, with links followed. The caller frees it.
char *toolchain_root(const char *library_file);

// Appends `root`/`folder` to `folders` if it holds the file `mark`.
bool toolchain_add_folder(Strings *folders, const char *root, const char *folder, const char *mark);

// Appends the shipped stand-ins for the C library's headers.
bool toolchain_add_shipped(Strings *folders, const char *folder, Error *error);

// Appends the program's own options and the include folders to `options`.
void toolchain_add_program_options(Strings *options, const Program *program, const Strings *own_folders);

bool toolchain_has_option(const Program *program, const char *part);

// hiprtc copies NVRTC's calls, so these three serve both.
typedef void *RtcProgram;

// Appends a log or a binary to `into`, which is a string afterwards even if there was nothing.
void toolchain_fetch(RtcProgram handle, int (*get_size)(RtcProgram, size_t *), int (*get)(RtcProgram, char *),
                     Text *into);

// Before compiling: asks for the mangled names of the symbols, and of all entries but a template's.
void toolchain_add_names(RtcProgram handle, int (*add)(RtcProgram, const char *), const Program *program);

// The mangled name of the expression that was added as number `ordinal`, from 1; or NULL.
typedef const char *NameLowerer(RtcProgram handle, const char *expression, size_t ordinal,
                                const Text *binary);

// After compiling: gives the output its `symbols`, and a kernel with its `symbol` for each entry.
bool toolchain_lower_names(RtcProgram handle, NameLowerer *lower, const Program *program, Output *output,
                           Error *error);

// Whether a variable of a module is the source's own, and not one that the host fills or the compiler made.
bool toolchain_is_source_variable(const ModuleInfo *module, const char *name);

// The first line of `log` that reports an error, without its end; or NULL. The caller frees it.
char *toolchain_first_error(const char *log);

// Always false: a refusal that names the entry which the program lacks.
bool toolchain_no_kernel(const char *entry, Error *error);

// Always false: a refusal of the expression that names an entry or a symbol.
bool toolchain_bad_name(const char *what, Error *error);

// Always false. If the refusal is about a line of one of the compiler's own headers, and the program defines
// a word of that line as a macro, the message says so: an axis named BLOCK_THREADS breaks CUB that way.
bool toolchain_blame_macro(const Program *program, const Strings *own_folders, Error *error);
