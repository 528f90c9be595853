/* Collects the accesses that walks come across, and makes a footprint of them. */
#ifndef ANALYZER_KERNEL_SASS_ACCESS_SET_H
#define ANALYZER_KERNEL_SASS_ACCESS_SET_H

#include "analyzer/base/footprint.h"
#include "analyzer/kernel/sass/account.h"
#include "analyzer/kernel/sass/arguments.h"
#include "analyzer/kernel/sass/sum.h"

/* One execution of one instruction by the threads of a box. */
struct touch {
    const struct box *box;
    unsigned site; /* its node */
    struct sum address;
    struct value window_offset; /* the lower half of the address */
    struct origin origin;
    uint32_t width;
    const struct lattice *tile;  /* if not NULL, the bytes at each address, in place of `width` */
    const struct lattice *bound; /* if not NULL, holds them wherever they are */
    enum access_mode mode;
    bool happens;
    bool only_reads_atomically;
    bool updates; /* a compare-and-swap in an update loop */
};

static inline bool touch_is_only_from(const struct touch *touch, enum origin_flag flag)
{
    return !touch->origin.words[0] && (touch->origin.flags & ~ORIGIN_NULL) == flag;
}

/* A set of accesses with known addresses that become certain if every path turns out to have them. */
typedef uint64_t candidate_set;

enum coverage {
    COVERAGE_PARTIAL = 1 << 0,   /* the certain bytes are not all */
    COVERAGE_FOREIGN = 1 << 1,   /* some access is to a module's variable, or a pointer escaped */
    COVERAGE_UNTRACED = 1 << 2,  /* some address has no known origin */
    COVERAGE_LOST = 1 << 3,      /* any argument may be used */
    COVERAGE_UNCERTAIN = 1 << 4, /* some access is not certain, though its bytes may be by another */
};

/* What is noted about a walk counts only if the walk is not repeated on smaller boxes. */
struct outcome {
    unsigned coverage;
    unsigned flags;              /* the footprint's */
    uint64_t elections, leaders; /* the sites, hashed, at which any lane and lane 0 stood for election */
};

struct access_set {
    struct arguments *arguments;
    struct outcome run, total;
    bool has_polled, has_fenced;

    struct account *accounts; /* for each argument word and mode */
    struct streak **streaks;  /* for each site, certain and not */
    GArray *open_sites, *open_accounts;
    struct candidate *candidates;
    unsigned lattice_count, candidate_count;
};

void access_set_init(struct access_set *ledger, struct arguments *arguments, unsigned site_count);
void access_set_clear(struct access_set *ledger);

/* Gives the touch as a candidate if only `happens` is missing, and there is room. */
candidate_set access_set_touch(struct access_set *ledger, const struct touch *touch);

/* Makes these certain, and forgets all candidates. */
void access_set_confirm(struct access_set *ledger, candidate_set confirmed);

/* Notes that two registers, which may hold a pointer, went where they cannot be followed. */
void access_set_escape(struct access_set *ledger, struct value low, struct value high);

/* Certain accesses stay in either case. */
void access_set_end_walk(struct access_set *ledger, bool is_final);

struct derivation access_set_derivation(struct access_set *ledger);

#endif
