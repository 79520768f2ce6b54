// The kinds of type that a kernel's parameter, or what it points to, can have. Both C and C++ read this file.
#pragma once

typedef enum { HD_KIND_OTHER, HD_KIND_INTEGER, HD_KIND_FLOAT, HD_KIND_POINTER } HdKind;
