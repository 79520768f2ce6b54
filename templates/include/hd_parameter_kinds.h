// The kinds of type that a kernel's parameter, or what it points to, can have. Both C and C++ read this file.
#pragma once

// OTHER is a struct, a vector, void, or a type that is not known.
typedef enum { HD_KIND_OTHER, HD_KIND_INTEGER, HD_KIND_FLOAT, HD_KIND_POINTER } HdKind;

// A type's code has a digit of this base for its kind, then one for the kind of what it points to, and then
// the size of that.
enum { HD_KIND_BASE = 10 };
