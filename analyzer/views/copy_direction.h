/* Where a copy goes, by its pointers and not by what its caller stated. */
#ifndef ANALYZER_VIEWS_COPY_DIRECTION_H
#define ANALYZER_VIEWS_COPY_DIRECTION_H

#include "analyzer/model/model.h"

struct copy_direction {
    enum trace_memory_kind target, source; /* a memset has no source */
    bool is_peer;
};

struct copy_direction copy_direction_of(struct model *model, const struct call *call);

/* "host-to-device", for g_free(). */
char *copy_direction_name(struct copy_direction direction);
/* "pageable" if either side is, else "pinned"; NULL if neither is on the host. */
const char *copy_direction_pinning(struct copy_direction direction);

#endif
