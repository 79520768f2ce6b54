// Answers a worker's questions with the spec's `expect`. That is Lua in this process, and the data that it
// reads is on the device, so elements are fetched as they are read.
#pragma once

#include "runtime/sweep/candidate.h"
#include "runtime/worker/protocol.h"

typedef struct {
    Spec *spec;
    double cases_left;     // the one at hand too
    double beside_spent_s; // on checking references and saved answers, which all cases share one budget for
} Expectation;

// Sends the answer to a MESSAGE_QUESTION about this candidate's data. A worker that dies meanwhile is no
// error.
bool expectation_answer(Expectation *expectation, const Candidate *candidate, int channel,
                        const Message *question, Error *error);
