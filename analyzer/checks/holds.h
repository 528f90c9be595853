/*
 * A host function, or a kernel that waits for a flag, may hold one side of a race back until the other is
 * done. Only what happens later shows whether it did.
 */
#ifndef ANALYZER_CHECKS_HOLDS_H
#define ANALYZER_CHECKS_HOLDS_H

#include "analyzer/checks/handover.h"

enum hold_outcome {
    HOLD_UNDECIDED,
    HOLD_DID_NOT_WAIT,
    HOLD_MAY_HAVE_POLLED,
    HOLD_MAY_WAIT,
    HOLD_WAITED,
};

struct hold {
    enum hold_outcome outcome;
    struct past *past; /* of the side that is held; NULL once that is decided */
    struct poller poller;
    struct operation_mark other;
    struct site cause; /* what holds it, or what may have been polled */
};

bool may_hold_for(struct checker *checker, const struct operation *held, const struct operation *other);

struct hold hold_of(struct checker *checker, const struct operation *held, const struct operation *other);

/* After the host has learned of more finished work. With `is_last`, it decides. */
void hold_update(struct checker *checker, struct hold *hold, bool is_last);

/* Makes the finding a warning, unless the hold cannot have ordered the two. */
void doubt_for_hold(struct checker *checker, struct finding *finding, const struct hold *hold);

#endif
