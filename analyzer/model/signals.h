/* Order that passes through something other than an event: host functions, values, other processes. */
#ifndef ANALYZER_MODEL_SIGNALS_H
#define ANALYZER_MODEL_SIGNALS_H

#include "analyzer/model/model.h"

void signals_init(struct model *model);
void signals_clear(struct model *model);

/* Work after `clock` waits for a party that the trace does not show, so no race with it is provable. */
void add_gate(struct model *model, const struct step *step, struct clock *clock);

/* False if the call is of another family. */
bool order_signal(struct model *model, const struct step *step);

#endif
