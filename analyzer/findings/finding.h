/* One thing that is wrong, in words and sites. */
#ifndef ANALYZER_FINDINGS_FINDING_H
#define ANALYZER_FINDINGS_FINDING_H

#include "analyzer/findings/rules.h"
#include "analyzer/symbols/symbols.h"

struct finding_site {
    const char *role; /* one short word: "write", "read", "call", "freed", "cause" */
    struct site site;
    char *detail;            /* "argument 1", or NULL */
    char *place;             /* "stream 2 (non-blocking)", "context 1 on device 0", or NULL */
    uint64_t count;          /* in a list of queued work: how much of it is from this line; else 0 */
    const char *python_call; /* "backward()" if the site stands for that, and not for the CUDA call in it */
    uint32_t stream_first_stack; /* of the first call on its stream, or 0 */
    unsigned process;            /* in a finding about a job: whose site it is */
};

/* Where a fix goes. "Guilty" and "other" are a finding's first two sites. */
enum remedy_kind {
    REMEDY_NONE,
    REMEDY_EVENT,        /* record after the other; the guilty one's stream waits for that */
    REMEDY_HAND_OVER,    /* the other's thread waits for it, and only then lets the guilty one's go on */
    REMEDY_WAIT,         /* the guilty one's thread waits for the other */
    REMEDY_DEPENDENCY,   /* an edge in their graph */
    REMEDY_SIGNAL,       /* the last site's thread signals, and the guilty one's waits for that */
    REMEDY_BEFORE,       /* a call before the guilty one */
    REMEDY_THREAD_START, /* a call before all others of its thread */
    REMEDY_POSTPONE,     /* the call that ended the object moves behind the guilty one */
};

/* One of the choices that a finding's `fix` offers, for drawing. */
struct remedy {
    enum remedy_kind kind;
    const char *steps[2]; /* what to add, in words of the `fix`; never freed */
};

struct finding {
    enum rule_id rule;
    enum severity severity;
    uint64_t count;
    char *message;
    char *why; /* may be NULL */
    char *fix;
    bool has_framework_fix; /* that is not in CUDA's words, and needs no translation */
    struct remedy remedy;
    const char *evidence; /* "exact", "inferred", "declared", or NULL */
    GArray *sites;        /* struct finding_site; the guilty call first */
    char *memory;         /* "1 KiB on device 0", or NULL */
    struct site allocation;
    bool allocation_is_first_use; /* a tensor's birth has no stack */

    const struct finding *follows; /* an earlier one whose fix cures this too, or NULL */
    bool is_later_race;            /* and what they share is a missing wait */
    bool is_harmless; /* a note that the user cannot act on; those with one `why` are shown as one */
};

#endif
