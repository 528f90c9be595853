/*
 * Makes a buffer that is guarded again and again cheap to protect, by two hints that change none of its
 * bytes. One on access patterns keeps it a mapping of its own, which the kernel would otherwise split off and
 * join each time. One to page it out only empties its page table, since it is pinned. Until the CPU next
 * touches it, a change of protection then flushes no thread's TLB.
 */
#ifndef PRELOAD_EXACT_GUARDS_MAPPINGS_H
#define PRELOAD_EXACT_GUARDS_MAPPINGS_H

#include "preload/exact/guards/pages.h"

/* Only for pinned memory that CUDA allocated, where such a hint means nothing. Needs signal_lock. */
void mappings_note_guard(struct range pages);

#endif
