/* Order that passes through something other than an event: host functions, values, other processes. */
#ifndef ANALYZER_MODEL_ORDER_EXTERNAL_SYNC_H
#define ANALYZER_MODEL_ORDER_EXTERNAL_SYNC_H

#include "analyzer/model/objects/state.h"

void signals_init(struct model *model);
void signals_clear(struct model *model);

/* It may do anything, so that neither what precedes it nor what follows can be shown to race. */
void pass_unknown(struct model *model, const struct step *step, struct clock *clock);

/* At a stream's first use after the horizon: a host function that the ring recycled may still hold it back.
 */
void allow_for_lost_functions(struct model *model, struct stream *stream);

/* False if the call is of another family. */
bool order_signal(struct model *model, const struct step *step);

#endif
