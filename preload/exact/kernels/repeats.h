/* How much has been measured of each line's launches of one kernel. */
#ifndef PRELOAD_EXACT_KERNELS_REPEATS_H
#define PRELOAD_EXACT_KERNELS_REPEATS_H

#include "preload/util/base.h"

/* 0, which never has enough, if either is unknown. */
uint64_t repeats_line(uint32_t stack, uint32_t kernel);

/* For each complete measurement. */
void repeats_note(uint64_t line, uint64_t bytes);

/* Whether further ones would cost more than they are likely to tell. */
bool repeats_suffice(uint64_t line);

#endif
