/* A check watches the model, keeps its own state, and adds findings. checks.def lists them. */
#ifndef ANALYZER_CHECKS_CHECK_H
#define ANALYZER_CHECKS_CHECK_H

#include "analyzer/findings/checker.h"

/* Any member may be NULL. Each is given the check's state, which is the checker if there is no `start`. */
struct check {
    /* Gives the state, or NULL if the check has nothing to do on this trace. */
    void *(*start)(struct checker *checker);
    struct observer observer;
    /* A call has failed, or has not. True if that is dealt with, and later checks are not to be asked. */
    bool (*explain_failure)(void *state, const struct step *step);
    bool (*inspect_call)(void *state, const struct step *step);
    /* The trace has ended: reports what is still open, and frees the state. */
    void (*finish)(void *state);
};

#define CHECK(name) extern const struct check name##_check;
#include "analyzer/checks/checks.def"
#undef CHECK

#endif
