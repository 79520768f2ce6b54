// The tables of a ranked run: one with a row for each case, and one for each case with a row a variant.
#pragma once

#include "runtime/report/figures.h"
#include "runtime/report/printer.h"
#include "runtime/store/result.h"

void rows_print_cases(const Printer *printer, const Run *run);

// The case that starts at results[first]: its best `top` rows and its worst, or all rows if `top` is 0.
// Returns how many were left out.
size_t rows_print_variants(const Printer *printer, const Run *run, size_t first, size_t top);

// Adds a cell for each of the names that varies; empty ones for a NULL result.
void rows_add_values(Grid *grid, const Result *result, Part part, const Names *names);

// The same for the flags that are not among `common`, after the status if it is wanted.
void rows_add_notes(Grid *grid, const Result *result, bool with_status, unsigned common);
