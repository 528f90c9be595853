/* Lists of ranks as text. */
#ifndef ANALYZER_BASE_RANKS_H
#define ANALYZER_BASE_RANKS_H

#include <glib.h>

/* "rank 3" or "ranks 0-2, 5", for g_free(). Sorts the list, which is of uint32_t and may have repeats. */
char *ranks_text(GArray *ranks);

/* The same for those below `size` that are not in the list; NULL if there are none. */
char *other_ranks_text(GArray *ranks, guint32 size);

#endif
