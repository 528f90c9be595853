/* Names and source lines for what a trace holds as addresses. Everything returned belongs to it. */
#ifndef ANALYZER_SYMBOLS_SYMBOLS_H
#define ANALYZER_SYMBOLS_SYMBOLS_H

#include "analyzer/read/trace.h"
#include "analyzer/symbols/folders.h"

struct binary_cache;
struct symbols;

#define SITE_NODE_BITS 20

/* Where a call was made: small enough to keep with everything that the model remembers. */
struct site {
    uint64_t stamp : 64 - SITE_NODE_BITS; /* the call's entry; for a graph node, that of the launch */
    uint64_t node : SITE_NODE_BITS;       /* its place in the replay, from 1; 0 if it is no node */
    uint32_t stack;
    uint32_t thread; /* 0: no site */
    uint32_t kernel;
    uint16_t api, runtime_api;
    struct call_names names;
};

struct frame {
    const char *function; /* demangled; NULL if unknown, as are the next two */
    const char *file;
    const char *module; /* its path */
    uint32_t line;
    uint64_t offset; /* of the return address, in the module's file */
    bool is_library; /* CUDA, the C or C++ runtime, or a framework: not the user's own code */
    /* The same as far as the trace shows it. Verdicts use this, so that they need no binaries. */
    bool is_library_by_trace;
    bool is_script; /* Python: it has no module and no offset */
};

static inline struct site site_of(const struct call *call)
{
    return (struct site){
        .stamp = call->head.entry,
        .stack = call->head.stack,
        .thread = call->head.thread,
        .kernel = call->head.record.op == TRACE_OP_LAUNCH ? call->launch.kernel : 0,
        .api = call->head.api,
        .runtime_api = call->head.runtime_api,
        .names = call->names,
    };
}

/* Unique in a trace, and rises with the order of calls and of the nodes of a replay. */
static inline uint64_t site_rank(const struct site *site)
{
    return (uint64_t)site->stamp << SITE_NODE_BITS | site->node;
}

/* Opens no binary until a stack is asked for. */
struct symbols *symbols_new(const struct trace *trace);
void symbols_free(struct symbols *symbols);
const struct trace *symbols_trace(const struct symbols *symbols);

/* Call it before any stack is asked for. The folders also give the lines that a packed trace lacks. */
void symbols_use_folders(struct symbols *symbols, const struct folders *folders);

/* Likewise. The cache must outlive the symbols. */
void symbols_share_binaries(struct symbols *symbols, struct binary_cache *cache);

/* The struct frame entries for one trace frame, innermost inlined function first; at least one. */
const GArray *symbols_of_frame(struct symbols *symbols, uint64_t frame);

/* A stack's struct frame entries: Python's, then the native ones, each from the innermost outwards. */
const GArray *symbols_stack(struct symbols *symbols, uint32_t stack);

/* The native code that called CUDA, past the runtime's own frames; NULL if the stack does not show it. */
const struct frame *symbols_native_caller(struct symbols *symbols, uint32_t stack);

/* Whether that code is not the user's, as far as the trace shows. */
bool symbols_called_by_library(struct symbols *symbols, uint32_t stack);

/* The call as the program wrote it: "cudaLaunchKernel" for <<<>>>, "cuMemAlloc" for cuMemAlloc_v2. */
const char *symbols_call_name(struct symbols *symbols, const struct site *site);

/* The same without the help of the stack's symbols, for verdicts: it may be the driver's call inside. */
const char *symbols_recorded_call_name(struct symbols *symbols, const struct site *site);

/* Demangled; NULL for an unknown kernel. */
const char *symbols_kernel_name(struct symbols *symbols, uint32_t kernel);

/* Strings that tell how to get lines for the stacks asked for so far that lack them. */
const GPtrArray *symbols_hints(const struct symbols *symbols);

#endif
