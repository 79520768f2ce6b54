// What an emulated module and the emulator's scheduler share. Both C and C++ read this file.
#pragma once

enum { HD_EMU_LOAD, HD_EMU_STORE, HD_EMU_SHARED_LOAD, HD_EMU_SHARED_STORE };

// What the lanes of a warp can do together. Values travel as 64 bits, signed ones sign-extended.
enum {
    HD_EMU_SHUFFLE,
    HD_EMU_BALLOT,
    HD_EMU_MATCH,
    HD_EMU_ADD,
    HD_EMU_MIN,
    HD_EMU_MAX,
    HD_EMU_AND,
    HD_EMU_OR,
    HD_EMU_XOR
};

// The groups of blocks that have a barrier.
enum { HD_EMU_CLUSTER, HD_EMU_GRID, HD_EMU_GROUPS };

// __cluster_dims__ as one number, above any __launch_bounds__: its sizes less one are the digits.
enum { HD_EMU_FIRST_CLUSTER_CODE = 4096, HD_EMU_CLUSTER_BASE = 64 };

typedef struct uint3 {
    unsigned x, y, z;
} uint3;

typedef struct {
    unsigned arrived, agreed; // the threads at a barrier, and those of them whose predicate held
} HdEmuVotes;

// A `frame` is that of the calling function in the module: the chain of frames says where a lane stands.
typedef struct {
    HdEmuVotes (*barrier)(int predicate);
    unsigned long long (*collective)(int operation, unsigned long long mask, unsigned long long value,
                                     unsigned source_lane);
    unsigned long long (*converge)(void *frame); // returns the lanes that stand at the same place
    void (*step)(void *frame);                   // a basic block starts
    void (*access)(const void *address, unsigned bytes, int kind, void *frame);
    void (*observe)(const void *address, unsigned bytes, int kind, void *frame); // in any memory
    void (*misaligned)(const void *address, unsigned alignment, const char *file, unsigned line);
    void (*trap)(const char *assertion, const char *file, unsigned line); // all 0 for __trap()
    void (*sleep)(unsigned nanoseconds);                                  // lets the other threads run
    long long (*clock)(void);
    void (*arrive)(int group);
    void (*wait)(int group);
    void *(*map_shared)(void *address, unsigned rank);
} HdEmuHost;

// One in each module, named hd_emu_state. The scheduler rewrites it whenever another thread runs.
typedef struct {
    uint3 thread, block, block_size, grid_size, cluster_size;
    int warp_size, cooperative;
    unsigned lane;
    unsigned atomics; // counts them, so that a spin on one lets the other threads run
    int tracing;
    char *shared; // where the module's thread-local variables, which stand for shared memory, live
    HdEmuHost host;
} HdEmuState;

// hd_emu_kernel_N. The size of each parameter follows it, and then the code of each, as `unsigned`s.
typedef struct {
    void (*function)(void);
    void (*call)(void (*function)(void), void **arguments);
    unsigned long long parameters;
} HdEmuKernel;

// hd_emu_variable_N
typedef struct {
    const volatile void *address;
    unsigned long long bytes;
} HdEmuVariable;
