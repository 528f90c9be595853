/* Finds the process's CPython, if it is one whose memory the recorder can read. */
#ifndef PRELOAD_STACK_INTERPRETER_H
#define PRELOAD_STACK_INTERPRETER_H

#include "preload/stack/python_layout.h"
#include "preload/util/base.h"
#include "preload/util/loader.h"

#include <string.h>

struct interpreter {
    bool was_seen;
    const struct python_layout *layout; /* NULL unless it is supported */
    const void *code_type, *string_type, *bytes_type;
    /* Neither needs the GIL. */
    const void *(*own_thread)(void);
    int (*is_finalizing)(void);
    struct module own_code[3]; /* its program, its library and libc; a program that embeds it is left out */
};

/* Does nothing once one was seen. True if this call found a supported one; any other is named in the trace.
 */
bool interpreter_find(struct interpreter *python);

bool interpreter_is_free_threaded(void);

static inline bool interpreter_owns(const struct interpreter *python, uintptr_t code)
{
    for (size_t i = 0; i < ARRAY_SIZE(python->own_code); i++)
        if (module_holds(&python->own_code[i], code))
            return true;
    return false;
}

static inline uint64_t word_at(const void *object, ptrdiff_t offset)
{
    uint64_t word;

    memcpy(&word, (const char *)object + offset, sizeof word);
    return word;
}

static inline int32_t int_at(const void *object, ptrdiff_t offset)
{
    int32_t value;

    memcpy(&value, (const char *)object + offset, sizeof value);
    return value;
}

/* NULL for what cannot be the address of a structure. */
static inline const void *as_pointer(uint64_t word)
{
    const uint64_t unused_bits = UINT64_C(0xff) << 56 | (sizeof word - 1);

    return likely(!((word - HOST_PAGE_BYTES) & unused_bits)) ? (const void *)word : NULL;
}

static inline const void *pointer_at(const void *object, ptrdiff_t offset)
{
    return as_pointer(word_at(object, offset));
}

/* The base for the offsets that every version shares. */
static inline const unsigned char *common_fields(const struct python_layout *layout, const void *object)
{
    return (const unsigned char *)object + layout->header_growth;
}

/* NULL unless the field refers to an object of exactly this type. */
static inline const void *object_at(const struct python_layout *layout, const void *holder, ptrdiff_t offset,
                                    const void *type)
{
    const void *object = as_pointer(word_at(holder, offset) & ~(uint64_t)PYTHON_REFERENCE_TAGS);

    return likely(object && word_at(common_fields(layout, object), PYTHON_OBJECT_TYPE) == (uintptr_t)type)
               ? object
               : NULL;
}

#endif
