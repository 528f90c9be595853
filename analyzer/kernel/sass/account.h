/* What is known of the accesses of one kind through one pointer. */
#ifndef ANALYZER_KERNEL_SASS_ACCOUNT_H
#define ANALYZER_KERNEL_SASS_ACCOUNT_H

#include "analyzer/base/access.h"
#include "analyzer/kernel/sass/lattice.h"

/* Accesses that are not certain. */
struct estimate {
    GArray *bounds;  /* lattices that hold those of which that much is known; or NULL */
    uint64_t lowest; /* where the others start; 0 if there are none */
    bool happens_in_bounds, happens_at_pointer;
};

struct account {
    GArray *lattices; /* certain; or NULL */
    struct estimate run, total;
    bool is_updated, is_open;
};

void account_clear(struct account *account);

void lattices_add(GArray **lattices, const struct lattice *added, unsigned count);

void estimate_add_start(struct estimate *estimate, uint64_t start);

/* Empties `from`, into `to` unless that is NULL. */
void estimate_move(struct estimate *to, struct estimate *from);

/*
 * Appends up to `limit` certain accesses like `model`, whose start is the pointer, and then a few uncertain
 * ones for whatever those leave out. True if there was no need for the latter.
 */
bool account_list(struct account *account, struct access model, unsigned limit, GArray *accesses);

#endif
