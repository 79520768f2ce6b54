// For the host: see cuda_runtime.h. Only a launch function's parameters have this type.
#pragma once

struct __nv_bfloat16 {
    unsigned short bits;
};
