/* Passes what the model observes on to every check. */
#ifndef ANALYZER_CHECKS_DISPATCH_H
#define ANALYZER_CHECKS_DISPATCH_H

#include "analyzer/findings/checker.h"

/* Starts the checks, and makes them the observer of the checker's model. */
struct dispatch *dispatch_start(struct checker *checker);

/* Lets them finish, and frees `dispatch`. The model has no observer afterwards. */
void dispatch_finish(struct dispatch *dispatch);

#endif
