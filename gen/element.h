// The element types, and single elements on the host. An element travels as its bits in a uint64_t.
#pragma once

#include "templates/runtime/codec.h"

#include <stdbool.h>
#include <stdint.h>

typedef struct {
    const char *name; // as specs have it: "f32"
    hd_format format;
    bool boolean; // one byte, 0 or 1
} ElementType;

// The one table of them, which Lua sees as `types`; it ends with a NULL name.
const ElementType *element_types(void);
const ElementType *element_type(const char *name); // NULL if there is none

// What Lua computes with.
typedef struct {
    bool is_float;
    int64_t integer;
    double real;
} Number;

static inline bool element_is_float(const ElementType *type)
{
    return type->format.exponent_bits > 0;
}

Number element_number(const ElementType *type, uint64_t bits);
double element_value(const ElementType *type, uint64_t bits);

// As C converts: integers wrap, floats round. A float for an integer type is cut towards zero.
uint64_t element_bits(const ElementType *type, Number number);

// The largest finite value; that of u64 is Lua's largest integer.
Number element_highest(const ElementType *type);

// The gap between 1 and the next float; 0 for integers.
double element_epsilon(const ElementType *type);

typedef struct {
    char text[40];
} ElementText;
ElementText element_text(const ElementType *type, uint64_t bits);
