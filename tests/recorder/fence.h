/* Memory in which a read or write too far is a fault. */
#ifndef TESTS_RECORDER_FENCE_H
#define TESTS_RECORDER_FENCE_H

#include "preload/util/base.h"

/* They end where a page begins that cannot be touched. */
uint8_t *fenced_bytes(size_t size);

#endif
