/* Chooses, as the calls stream by, those that each finding's diagram may show. */
#ifndef ANALYZER_DIAGRAM_SELECT_H
#define ANALYZER_DIAGRAM_SELECT_H

#include "analyzer/checks/analysis.h"
#include "analyzer/diagram/call_snapshot.h"

enum {
    MOST_SHOWN_SITES = 16
};

/* The snapshots of one finding. It holds a reference to each. */
struct selection {
    const struct finding *finding;
    unsigned site_count;
    /* As in the finding, then its allocation if it has one. */
    struct call_snapshot *sites[MOST_SHOWN_SITES + 1];
    GPtrArray *neighbours; /* may repeat each other and the sites */
};

struct selector;

/* `findings` holds struct finding *. */
struct selector *selector_new(const GPtrArray *findings);
void selector_free(struct selector *selector);

/* Give it every call's stamp, in order, then UINT64_MAX. True if a diagram may want that call. */
bool selector_advance(struct selector *selector, uint64_t stamp);
bool selector_wants_node(const struct selector *selector, const struct site *node);
void selector_offer(struct selector *selector, struct call_snapshot *snapshot);

/* No later call can matter. */
bool selector_is_complete(const struct selector *selector);
const struct selection *selection_of(const struct selector *selector, unsigned finding);

#endif
