/* Compares the recorder's own declarations of NVIDIA's interfaces with the headers, while compiling. */
#ifndef TESTS_SUPPORT_ABI_H
#define TESTS_SUPPORT_ABI_H

#include <stddef.h>

#define SAME(ours, theirs) _Static_assert((int)(ours) == (int)(theirs), #ours)
#define SAME_PLACE(ours, member, theirs, their_member)                                                       \
    SAME(offsetof(struct ours, member), offsetof(theirs, their_member))

#endif
