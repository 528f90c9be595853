/* What each attribute means for the memory that a plan will touch. */
#ifndef PRELOAD_LIBRARY_CUDNN_ATTRIBUTES_H
#define PRELOAD_LIBRARY_CUDNN_ATTRIBUTES_H

#include "preload/library/cudnn/descriptor.h"

void attribute_was_set(const void *handle, struct attribute attribute);

/* cuDNN hands out engines and their configurations by filling the caller's descriptors. */
void attribute_was_read(const void *handle, struct attribute attribute);

#endif
