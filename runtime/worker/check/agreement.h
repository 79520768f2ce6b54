// Judges the results whose answer is not whole. Where `expect` only samples, the first variant to pass the
// samples lends its output as the answer. Each later one is compared with that in full, and `expect` decides
// wherever the two differ. It also decides wherever an element did not change.
#pragma once

#include "runtime/worker/check/answer.h"

// After a launch that verify_now has passed. `*revision` changes with the answers that variants have lent: a
// variant that passed under another revision may have been compared with a wrong one.
bool agreement_settle(const Checker *checker, const Buffers *buffers, const Oracle *oracle,
                      uint64_t *revision, Mismatch *mismatch, Error *error);
