/* What has happened when a copy or memset returns. "Synchronous" promises less than it sounds. */
#ifndef ANALYZER_MODEL_ORDER_TRANSFERS_H
#define ANALYZER_MODEL_ORDER_TRANSFERS_H

#include "analyzer/model/order/ordering.h"

/* Pageable, pinned, managed or device: by the pointer, not by what the caller said. */
enum trace_memory_kind operand_kind(struct model *model, const struct call *call, enum trace_operand operand);

static inline bool is_host(enum trace_memory_kind kind)
{
    return kind == TRACE_MEMORY_PAGEABLE || kind == TRACE_MEMORY_PINNED;
}

void order_transfer(struct model *model, const struct step *step, struct wait *wait);

#endif
