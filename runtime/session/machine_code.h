// The machine code of exported variants. It comes from the compile cache, which holds the very programs that
// were checked and timed, unless it was cleared.
#pragma once

#include "runtime/export/winners.h"
#include "runtime/session/session.h"
#include "runtime/sweep/candidate.h"

// A small pool, for a vendor other than the session's. The caller frees it.
CompilePool *machine_code_pool(const Environment *environment, const Backend *backend, Error *error);

// Aims the pool at a winner's architecture. One that is newer than the compiler will do only if it has been
// seen: in the winner's run, or as `present`, which may be NULL.
bool machine_code_target(CompilePool *pool, const Winner *winner, const char *present, Error *error);

// Waits for a candidate that was submitted and flushed.
bool machine_code_await(const Candidates *all, const Candidate *candidate, Error *error);

// For each of the candidate's first units, the `path` of its binary and the names of its `kernels` and
// `symbols` in it. NULL, and a reason that the pool owns, if one did not compile.
json_t *machine_code_describe(const Candidate *candidate, size_t unit_count, const char **failure);

// Whether a winner was timed with other machine code than its compiled `candidate` has.
bool machine_code_differs(const Winner *winner, Candidate *candidate);

// Sets the `code` of each winner for a GPU, and adds a note for one that gets none, or not that which was
// timed. The session's pool is used if it has one for that vendor. Only an interrupt fails.
bool machine_code_of_winners(const Environment *environment, const Session *session, Winners *winners,
                             Strings *notes, Error *error);
