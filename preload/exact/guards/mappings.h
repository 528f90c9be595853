/*
 * To protect part of a mapping the kernel splits it, and afterwards joins it again. To spare that, a buffer
 * that is guarded again and again is given a hint on access patterns, which keeps it a mapping of its own.
 */
#ifndef PRELOAD_EXACT_GUARDS_MAPPINGS_H
#define PRELOAD_EXACT_GUARDS_MAPPINGS_H

#include "preload/exact/guards/pages.h"

/* Only for pinned memory that CUDA allocated, where such a hint means nothing. Needs signal_lock. */
void mappings_note_guard(struct range pages);

#endif
