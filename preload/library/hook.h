/*
 * Typed wrappers around a library's functions, reached by symbol or through dlsym. A wrapper opens a scope
 * on its thread and lists the call's operands; the kernels that are launched inside carry them.
 */
#ifndef PRELOAD_LIBRARY_HOOK_H
#define PRELOAD_LIBRARY_HOOK_H

#include "preload/cuda/call.h"
#include "preload/library/operands.h"
#include "preload/util/forward.h"
#include "preload/util/libc.h"

struct library_hook {
    struct hook hook;
    void *wrapper;
    uintptr_t understood; /* names the real function whose library was last found to be of a known version */
};

/* One call in progress. It lives in its wrapper's frame. */
struct library_scope {
    struct library_scope *outer;
    struct hook *hook;
    struct caller caller;
    void *real; /* NULL if no library has the function */
    int program_errno;
    struct operands operands;
};

/* Declares `hooked_NAME`, which is exported as `name`, and `hook_NAME`. The function's body follows. */
#define LIBRARY_HOOK(type, name, parameters)                                                                 \
    type hooked_##name parameters INTERPOSES(name);                                                          \
    static __typeof__(hooked_##name) wrapper_##name __attribute__((alias(#name), hot));                      \
    static struct library_hook hook_##name = {{#name, .layer = LAYER_LIBRARY},                               \
                                              .wrapper = (void *)wrapper_##name};                            \
    __attribute__((used, section("library_hooks"))) static struct library_hook *listed_##name =              \
        &hook_##name;                                                                                        \
    type hooked_##name parameters

/* A whole wrapper. `describe` is a statement that fills `scope.operands`. */
// NOLINTBEGIN(bugprone-macro-parentheses): `arguments` has its own
#define LIBRARY_CALL(name, parameters, arguments, describe)                                                  \
    LIBRARY_HOOK(int, name, parameters)                                                                      \
    {                                                                                                        \
        struct library_scope scope;                                                                          \
                                                                                                             \
        if (likely(library_enter(&scope, &hook_##name, OWN_CALLER()))) {                                     \
            describe;                                                                                        \
            library_open(&scope);                                                                            \
        }                                                                                                    \
        int status =                                                                                         \
            likely(scope.real) ? ((__typeof__(&hooked_##name))scope.real)arguments : LIBRARY_IS_MISSING;     \
        library_leave(&scope);                                                                               \
        return status;                                                                                       \
    }
// NOLINTEND(bugprone-macro-parentheses)

/* In a wrapper that opens no scope: the real function, or NULL. */
#define LIBRARY_TARGET(name) LIBRARY_TARGET_FOR(name, __builtin_return_address(0))
#define LIBRARY_TARGET_FOR(name, caller)                                                                     \
    ((__typeof__(&hooked_##name))library_target(&hook_##name, (uintptr_t)(caller)))

/* Calls it, and gives its status. */
#define LIBRARY_FORWARD(name, ...)                                                                           \
    ({                                                                                                       \
        __typeof__(&hooked_##name) real = LIBRARY_TARGET(name);                                              \
        likely(real) ? real(__VA_ARGS__) : LIBRARY_IS_MISSING;                                               \
    })

/* Only a weak reference can call a library that is absent. To each of them, any status but 0 is an error. */
enum {
    LIBRARY_IS_MISSING = 1
};

/* A function of the library that holds `neighbour`, or NULL. `name` must be declared. */
#define LIBRARY_SIBLING_OF(neighbour, name)                                                                  \
    ({                                                                                                       \
        static struct forward *known;                                                                        \
        (__typeof__(&(name)))forward_sibling(&known, #name, neighbour);                                      \
    })
#define LIBRARY_SIBLING(scope, name) LIBRARY_SIBLING_OF((scope)->real, name)

/* Each wrapper must call this or library_enter, once. NULL if no library has the function. */
void *library_target(struct library_hook *hook, uintptr_t caller);

/* Finds the real function and empties the operands. True if the call is being recorded. */
bool library_enter(struct library_scope *scope, struct library_hook *hook, struct caller caller);

/* Whether the scope's library is of a version that the wrapper understands. After a yes, `ask` is spared. */
bool library_is_understood(const struct library_scope *scope, bool (*ask)(const struct library_scope *scope));

/* For a trace_library_call. */
uint32_t library_new_serial(void);

/* Until library_leave, the thread's launches belong to this scope, or to one inside it. */
void library_open(struct library_scope *scope);
void library_leave(const struct library_scope *scope);

/* The thread has recorded an event. A library does that to spread a call over streams of its own. */
void library_note_fork(void);

/* For dlsym: the hook of that name, or NULL; and where its thunk goes, to end in `target`. */
struct hook *library_hook_named(const char *name);
void *library_wrapper_for(struct hook *hook, void *target);

#endif
