/* One hooked entry point, and one call of it in progress. */
#ifndef PRELOAD_CUDA_CALL_H
#define PRELOAD_CUDA_CALL_H

#include "preload/arch/x86_64/frame.h"
#include "preload/util/base.h"
#include "trace/calls.h"

/* What an argument means. Encoders ask by role, so one serves every signature of a family. */
enum role {
    NO_MORE_ARGUMENTS,

    WORD, /* passed on, not looked at */
    OUT,
    OUT_SIZE,
    STREAM,
    EVENT,
    CONTEXT,
    OBJECT,
    NAME,
    ADDRESS,
    BYTES,
    TARGET,
    TARGET_ON_HOST,
    TARGET_ON_DEVICE,
    TARGET_ARRAY,
    TARGET_SYMBOL,
    TARGET_PITCH,
    SOURCE,
    SOURCE_ON_HOST,
    SOURCE_ON_DEVICE,
    SOURCE_ARRAY,
    SOURCE_SYMBOL,
    SOURCE_PITCH,
    ELEMENTS_16,
    ELEMENTS_32,
    HEIGHT,
    DESCRIPTION, /* points to a structure that holds the real arguments */
    FUNCTION,
    USER_DATA,
    GRAPH,
    NODE,
    VALUE_64,
    COUNT,
    TARGETS,
    SOURCES,
    SIZES,
    INDEXES,
    INDEX_COUNT,
    PARAMETERS,
    EXTRA,
    GRID_XY, /* a dim3 by value arrives as two words */
    BLOCK_XY,

    FIRST_32_BIT_ROLE,
    INTEGER = FIRST_32_BIT_ROLE, /* passed on, not looked at */
    FLAGS,
    DEVICE,
    DIRECTION,
    VERSION,
    ATTRIBUTE,
    GRID_X,
    GRID_Y,
    GRID_Z,
    BLOCK_X,
    BLOCK_Y,
    BLOCK_Z,
    SHARED_BYTES,
    VALUE_32,
    COUNT_32,

    ROLE_COUNT
};

_Static_assert(ROLE_COUNT <= 64, "struct call keeps a bit for each role");

enum {
    MOST_ARGUMENTS = 16
};

enum layer {
    LAYER_DRIVER,
    LAYER_RUNTIME,
    LAYER_RESOLVER, /* cuGetProcAddress */
    LAYER_PROFILER, /* the program wants the callbacks for itself */
    LAYER_LIBRARY,  /* a typed wrapper: see library/hook.h */
    LAYER_UNKNOWN,  /* newer than this table: even the number of arguments is unknown */
};

/* When a runtime call is worth the cost of a callback. */
enum watch {
    NEVER,
    UNTIL_SHARED, /* until symbol hooks turn out to see the runtime */
    ALWAYS,
};

enum recording {
    RECORD_ALL,
    RECORD_NOTHING, /* the question which device is current: `enter` takes note, and is given no call */
    RECORD_FAILURES,
};

struct call;

struct encoder {
    enum trace_op op;
    enum recording recording;
    bool may_load_kernels; /* that waits for those which run, so a hang must show even with RECORD_FAILURES */
    unsigned variant;      /* for the two functions to interpret */
    void (*enter)(struct call *);  /* writes the payload */
    void (*leave)(struct call *);  /* after success: adds what the call returned */
    void (*follow)(struct call *); /* after success and the record: writes further records */
};

struct hook {
    const char *name; /* the exported symbol */
    const struct encoder *encoder;
    enum layer layer;
    enum watch watch;
    int since; /* the version for which cuGetProcAddress gives this signature */
    bool per_thread;
    uint8_t roles[MOST_ARGUMENTS + 1];

    uint16_t api;            /* its name's id in the trace, once it has one */
    struct forward *forward; /* where the exported symbol leads, by caller */
    void *plain_target; /* of a runtime call that may take the shortcut, once the steps for a first call are
                           done */
};

struct call {
    struct hook *hook;
    const struct encoder *encoder; /* the hook's, except in further records */
    struct caller caller;
    uint32_t stack;  /* its id, if the encoder knows it; else the writer walks the stack */
    bool looked_up;  /* reached through a pointer, not the exported symbol */
    bool is_draft;   /* the record is built aside, to go inside another */
    uint64_t *words; /* what the real function will be given */
    uint64_t present;
    uint64_t arguments[ROLE_COUNT];
    /* If set, it is shown each finished record of the call, further ones included, in its full form. */
    void (*on_recorded)(const struct trace_call *record);

    struct lane *lane;
    struct trace_call *record;
    void *payload; /* in the record, unless that holds a shorter form */
};

/* In place of a struct call, for a launch that repeats an earlier one: see hooks/launch.h. Its full form is
 * in the workspace. */
struct repeat {
    struct trace_call *record; /* NULL if nothing was recorded: the launch must take the usual way */
    struct site *site;
};

static inline bool has(const struct call *call, enum role role)
{
    return call->present >> role & 1;
}

/* 0 if the entry point has no such argument. */
static inline uint64_t argument(const struct call *call, enum role role)
{
    return has(call, role) ? call->arguments[role] : 0;
}

static inline void *pointer_argument(const struct call *call, enum role role)
{
    return (void *)argument(call, role);
}

static inline uint64_t narrowed(enum role role, uint64_t value)
{
    return role >= FIRST_32_BIT_ROLE ? (uint32_t)value : value;
}

static inline void set_argument(struct call *call, enum role role, uint64_t value)
{
    call->arguments[role] = narrowed(role, value);
    call->present |= UINT64_C(1) << role;
}

/* Changes what the real function is given. */
static inline void replace_argument(struct call *call, enum role role, const void *value)
{
    call->arguments[role] = (uintptr_t)value;
    for (size_t i = 0; call->hook->roles[i]; i++)
        if (call->hook->roles[i] == role)
            call->words[i] = (uintptr_t)value;
}

/* The handle or address that a successful call stored through `role`. */
static inline uint64_t returned(const struct call *call, enum role role)
{
    const uint64_t *out = pointer_argument(call, role);

    return out ? *out : 0;
}

static inline void *payload_of(const struct call *call)
{
    return call->payload;
}

/* Names a default stream outright, so that every form of the driver's functions understands. */
static inline uint64_t stream_in_full(const struct hook *hook, uint64_t stream)
{
    return stream ? stream : hook->per_thread ? TRACE_STREAM_PER_THREAD : TRACE_STREAM_LEGACY;
}

static inline uint64_t stream_of(const struct call *call)
{
    return stream_in_full(call->hook, argument(call, STREAM));
}

/* A further record for the same call, with no arguments but its stream. */
static inline struct call sequel_of(const struct call *call, const struct encoder *encoder)
{
    struct call sequel = *call;

    sequel.encoder = encoder;
    sequel.present &= UINT64_C(1) << STREAM;
    sequel.record = NULL;
    return sequel;
}

/* `words` has one entry for each of the hook's roles. */
static inline void call_init(struct call *call, struct hook *hook, uint64_t *words, struct caller caller)
{
    call->hook = hook;
    call->encoder = hook->encoder;
    call->is_draft = false;
    call->caller = caller;
    call->stack = 0;
    call->looked_up = false;
    call->words = words;
    call->on_recorded = NULL;
    call->record = NULL;

    uint64_t present = 0;
    for (size_t i = 0; hook->roles[i]; i++) {
        enum role role = hook->roles[i];

        call->arguments[role] = narrowed(role, words[i]);
        present |= UINT64_C(1) << role;
    }
    call->present = present;
}

#endif
