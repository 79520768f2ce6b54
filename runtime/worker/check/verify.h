// Compares what launches left with what the buffers must hold. The comparisons queue behind each launch, and
// add up on the device, so that any number of launches cost one wait.
#pragma once

#include "runtime/worker/check/mismatch.h"

bool verify_begin(const Checker *checker, const Buffers *buffers, Error *error);

// What is looked at, beside the gaps and guard zones of all that a launch may write.
typedef struct {
    bool inputs;
    bool answers; // the elements of results
    bool sampled; // those with a sampled answer too, once agreement_settle has passed the variant
} Scope;

// After each launch; `launches` counts this one too.
bool verify_queue(const Checker *checker, const Buffers *buffers, Scope scope, unsigned launches,
                  Error *error);

// Waits. For a changed input it gives only the cause and the buffer.
bool verify_end(const Checker *checker, const Buffers *buffers, Scope scope, unsigned launches,
                Mismatch *mismatch, Error *error);

// All three, after one launch.
bool verify_now(const Checker *checker, const Buffers *buffers, Scope scope, Mismatch *mismatch,
                Error *error);

// Whether verify_end may have to read what a launch left, so that there must be just one.
bool verify_one_at_a_time(const Buffers *buffers);

// Compares `memory`, an allocation of the buffer at `place`, with some expected elements. An unordered buffer
// needs them all.
bool verify_elements(const Checker *checker, const Buffers *buffers, size_t place, Address memory,
                     const Elements *expected, Mismatch *mismatch, Error *error);

// Finds where `changed`, a copy of an input as a run left it, differs from that input filled again.
bool verify_changed_input(const Checker *checker, const Buffers *buffers, Address changed, Mismatch *mismatch,
                          Error *error);
