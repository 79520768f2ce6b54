// The parts of hiprtc's and comgr's interfaces that Heddle uses, declared here so that building needs no
// ROCm.
#pragma once

#include "runtime/backend/api.h"
#include "runtime/backend/rtc.h"

// X(name, parameters). Each returns a hiprtcResult.
#define HIPRTC_FUNCTIONS(X)                                                                                  \
    X(hiprtcCreateProgram, (RtcProgram * program, const char *text, const char *name, int header_count,      \
                            const char **headers, const char **header_names))                                \
    X(hiprtcDestroyProgram, (RtcProgram * program))                                                          \
    X(hiprtcAddNameExpression, (RtcProgram program, const char *expression))                                 \
    X(hiprtcCompileProgram, (RtcProgram program, int option_count, const char **options))                    \
    X(hiprtcGetLoweredName, (RtcProgram program, const char *expression, const char **name))                 \
    X(hiprtcGetProgramLogSize, (RtcProgram program, size_t * bytes))                                         \
    X(hiprtcGetProgramLog, (RtcProgram program, char *log))                                                  \
    X(hiprtcGetCodeSize, (RtcProgram program, size_t * bytes))                                               \
    X(hiprtcGetCode, (RtcProgram program, char *code))

// X(name, value)
#define HIPRTC_CONSTANTS(X)                                                                                  \
    X(HIPRTC_SUCCESS, 0)                                                                                     \
    X(HIPRTC_ERROR_INVALID_OPTION, 5)                                                                        \
    X(HIPRTC_ERROR_COMPILATION, 6)

// Data, nodes of metadata and disassemblers are all passed as this.
typedef struct {
    uint64_t handle;
} ComgrHandle;

// Each returns an amd_comgr_status_t.
#define COMGR_FUNCTIONS(X)                                                                                   \
    X(amd_comgr_get_isa_count, (size_t * count))                                                             \
    X(amd_comgr_get_isa_name, (size_t index, const char **name))                                             \
    X(amd_comgr_get_isa_metadata, (const char *name, ComgrHandle *node))                                     \
    X(amd_comgr_create_data, (int kind, ComgrHandle *data))                                                  \
    X(amd_comgr_set_data, (ComgrHandle data, size_t length, const char *bytes))                              \
    X(amd_comgr_release_data, (ComgrHandle data))                                                            \
    X(amd_comgr_get_data_metadata, (ComgrHandle data, ComgrHandle * node))                                   \
    X(amd_comgr_metadata_lookup, (ComgrHandle map, const char *key, ComgrHandle *node))                      \
    X(amd_comgr_get_metadata_string, (ComgrHandle node, size_t * bytes, char *string))                       \
    X(amd_comgr_get_metadata_list_size, (ComgrHandle list, size_t * count))                                  \
    X(amd_comgr_index_list_metadata, (ComgrHandle list, size_t index, ComgrHandle * node))                   \
    X(amd_comgr_destroy_metadata, (ComgrHandle node))                                                        \
    X(amd_comgr_create_disassembly_info,                                                                     \
      (const char *isa, uint64_t (*read)(uint64_t, char *, uint64_t, void *),                                \
       void (*print)(const char *, void *), void (*annotate)(uint64_t, void *), ComgrHandle *disassembler))  \
    X(amd_comgr_disassemble_instruction,                                                                     \
      (ComgrHandle disassembler, uint64_t address, void *context, uint64_t *bytes))                          \
    X(amd_comgr_destroy_disassembly_info, (ComgrHandle disassembler))

#define COMGR_CONSTANTS(X)                                                                                   \
    X(AMD_COMGR_STATUS_SUCCESS, 0)                                                                           \
    X(AMD_COMGR_DATA_KIND_EXECUTABLE, 8)
