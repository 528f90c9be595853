/* Takes the program's names in. No libc function touches them, or ThreadSanitizer would see races. */
#ifndef PRELOAD_NVTX_TEXT_H
#define PRELOAD_NVTX_TEXT_H

#include "preload/util/base.h"

enum {
    NAME_SIZE = 96 /* longer names are cut between two characters */
};

/* Both write UTF-8 and a NUL into at most NAME_SIZE bytes, and give its length. NULL is the empty name. */
size_t name_copy(char *to, const char *from);
size_t name_from_wide(char *to, const wchar_t *from);

/* A lasting copy, the same for equal names; one that says "..." once they fill their room. */
const char *name_register(const char *name);

/* The name that a handle from name_register stands for; NULL for any other value. */
const char *name_registered(const void *handle);

/* Stands for names that are left out. */
#define OMITTED_NAME "..."

#endif
