// A build for people: a row for each spec and architecture, what failed, and a line for each offender of a
// gate.
#pragma once

#include "runtime/report/table.h"

void tally_print(FILE *file, const Runs *runs, const TableOptions *options);
