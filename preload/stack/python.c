#include "preload/stack/python.h"

#include "preload/stack/python_code.h"
#include "preload/state/define.h"
#include "trace/script.h"

#include <limits.h>
#include <pthread.h>
#include <stdlib.h>

enum {
    DEEPEST_WALK = 2048,
    ALWAYS_KEPT = 32, /* further out, only the user's frames are */
    LONGEST_NAME = 512,
};

#define IS_LIBRARY   (UINT64_C(1) << 32)
#define IS_OUTERMOST (UINT64_C(1) << 33)

struct walk {
    const void *next_frame;
    unsigned depth;
    const void *code;
    int64_t instruction;
};

/*
 * Finalization frees the states of daemon threads, but leaks their frames. So whatever was read from
 * the state is used only if finalization had still not begun after the read.
 */
static const void *thread_field(const struct interpreter *python, const void *holder, ptrdiff_t offset)
{
    const void *value = holder ? pointer_at(holder, offset) : NULL;

    __atomic_thread_fence(__ATOMIC_ACQUIRE);
    return unlikely(python->is_finalizing()) ? NULL : value;
}

static struct walk start_walk(const struct interpreter *python)
{
    const struct python_layout *layout = python->layout;
    const void *holder = python->own_thread();

    if (unlikely(!holder || python->is_finalizing() || word_at(holder, layout->thread_id) != pthread_self()))
        return (struct walk){0};
    if (likely(layout->thread_c_frame))
        holder = thread_field(python, holder, layout->thread_c_frame);
    return (struct walk){.next_frame = thread_field(python, holder, layout->current_frame)};
}

/* Another thread may replace the list of copies and free it, so an entry counts only if the list stayed. */
static inline uintptr_t bytecode_of(const struct python_layout *layout, const void *frame, const void *code)
{
    ptrdiff_t index = layout->frame_copy_index ? int_at(frame, layout->frame_copy_index) : 0;

    for (const void *copies; index > 0 && (copies = pointer_at(code, layout->code_copies));) {
        uintptr_t copy = word_at(copies, PYTHON_BYTECODE_COPIES + index * (ptrdiff_t)sizeof copy);

        __atomic_thread_fence(__ATOMIC_ACQUIRE);
        if (copies == pointer_at(code, layout->code_copies))
            return copy;
    }
    return (uintptr_t)code + layout->code_size;
}

static inline bool is_shim(const struct python_layout *layout, const unsigned char *frame)
{
    return layout->frame_owner && frame[layout->frame_owner] >= PYTHON_FIRST_SHIM_OWNER;
}

/* Passes over what a traceback leaves out: the interpreter's shims, and frames still being set up. */
static inline bool step_out(const struct interpreter *python, struct walk *walk)
{
    const struct python_layout *layout = python->layout;

    while (walk->next_frame && walk->depth++ < DEEPEST_WALK) {
        const unsigned char *frame = walk->next_frame;

        walk->next_frame = pointer_at(frame, layout->frame_caller);
        if (is_shim(layout, frame))
            continue;
        walk->code = object_at(layout, frame, layout->frame_code, python->code_type);
        if (!walk->code)
            return false;
        if (layout->minor_version == 10) {
            walk->instruction = int_at(frame, layout->frame_instruction);
            return true;
        }

        uintptr_t first_instruction = bytecode_of(layout, frame, walk->code);
        walk->instruction = (int64_t)(word_at(frame, layout->frame_instruction) - first_instruction) / 2;
        if (walk->instruction >= int_at(walk->code, layout->code_first_traceable) ||
            frame[layout->frame_owner] == PYTHON_OWNED_BY_GENERATOR)
            return true;
    }
    return false;
}

static inline uint64_t position_hash(const struct interpreter *python, const struct walk *walk)
{
    return hash_word(hash_word(0, (uintptr_t)walk->code),
                     code_fingerprint(python, walk->code) ^ (uint64_t)walk->instruction << 32);
}

/* It only has to tell stacks apart, so it takes the frames as they are, without step_out's care for lines. */
HOT_CALL uint64_t python_stack_hash(const struct interpreter *python)
{
    const struct python_layout *layout = python->layout;
    const uint64_t instruction_mask = layout->minor_version == 10 ? UINT32_MAX : UINT64_MAX;
    const unsigned char *frame = start_walk(python).next_frame;
    uint64_t hash = 0;

    for (unsigned depth = 0; frame && depth < DEEPEST_WALK;
         depth++, frame = pointer_at(frame, layout->frame_caller)) {
        if (is_shim(layout, frame))
            continue;

        const void *code = object_at(layout, frame, layout->frame_code, python->code_type);
        if (unlikely(!code))
            break;
        hash = hash_word(hash, hash_word((uintptr_t)code, code_fingerprint(python, code)) +
                                   (word_at(frame, layout->frame_instruction) & instruction_mask));
    }
    return hash;
}

/* The definition's id, with IS_LIBRARY and IS_OUTERMOST. */
static uint64_t define_position(const struct interpreter *python, const struct walk *walk)
{
    struct trace_script_frame record = {.line = code_line(python, walk->code, walk->instruction)};
    char *function = malloc(LONGEST_NAME + PATH_MAX);

    if (!function)
        return 0;

    char *file =
        function + code_string(python, walk->code, python->layout->code_name, function, LONGEST_NAME);
    char *end = file + code_string(python, walk->code, python->layout->code_file, file, PATH_MAX);
    uint64_t position = define(TRACE_SCRIPT_FRAME, &record, sizeof record, function, end - function);

    if (script_is_library(file))
        position |= IS_LIBRARY;
    if (script_starts_tests(file))
        position |= IS_OUTERMOST;
    free(function);
    return position;
}

size_t python_stack_define(const struct interpreter *python, struct cache *known, uint64_t *frames)
{
    size_t count = 0;

    for (struct walk walk = start_walk(python); count < MOST_PYTHON_FRAMES && step_out(python, &walk);) {
        /* The top bit keeps these keys apart from return addresses. */
        uint64_t key = position_hash(python, &walk) | UINT64_C(1) << 63;
        const struct cache_slot *slot = cache_find(known, key);

        if (!slot->key)
            slot = cache_add(known, key, define_position(python, &walk));

        uint32_t id = slot->value;
        if (id && (count < ALWAYS_KEPT || !(slot->value & IS_LIBRARY)))
            frames[count++] = trace_frame(TRACE_SCRIPT_MODULE, id);
        if (slot->value & IS_OUTERMOST)
            break;
    }
    return count;
}
