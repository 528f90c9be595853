/* The pinned, registered and managed allocations. All but areas_exist need signal_lock. */
#ifndef PRELOAD_EXACT_GUARDS_AREAS_H
#define PRELOAD_EXACT_GUARDS_AREAS_H

#include "preload/exact/guards/pages.h"

struct area {
    struct range bytes;
    struct range pages; /* those that may be protected */
    bool is_reachable;  /* a kernel may find it through a pointer in memory */
};

bool areas_exist(void);

/* Replaces whatever was there. False if there is no room. */
bool areas_add(struct area area);
/* Their guards go with them. */
void areas_remove(struct range bytes);

/* Marks the one that holds this address, if any does. */
void areas_mark_reachable(uintptr_t address);

/* The first that has a byte in the range, or NULL. */
const struct area *areas_find(struct range bytes);

#endif
