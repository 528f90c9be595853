/* Chooses, as the calls stream by, those that each finding's scene may show. */
#ifndef ANALYZER_DIAGRAM_SELECT_H
#define ANALYZER_DIAGRAM_SELECT_H

#include "analyzer/checks/analysis.h"
#include "analyzer/diagram/call_snapshot.h"

enum {
    MOST_SHOWN_SITES = 16
};

/* The sightings of one finding. It holds a reference to each. */
struct cast {
    const struct finding *finding;
    unsigned site_count;
    struct sighting *sites[MOST_SHOWN_SITES + 1]; /* as in the finding, then its allocation if it has one */
    GPtrArray *neighbours;                        /* may repeat each other and the sites */
};

struct casts;

/* `findings` holds struct finding *. */
struct casts *casts_new(const GPtrArray *findings);
void casts_free(struct casts *casts);

/* Give it every call's stamp, in order, then UINT64_MAX. True if a scene may want that call. */
bool casts_advance(struct casts *casts, uint64_t stamp);
bool casts_want_node(const struct casts *casts, const struct site *node);
void casts_offer(struct casts *casts, struct sighting *sighting);

/* No later call can matter. */
bool casts_are_complete(const struct casts *casts);
const struct cast *cast_of(const struct casts *casts, unsigned finding);

#endif
