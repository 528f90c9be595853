/* What a module's machine code says about measuring it. */
#ifndef PRELOAD_EXACT_KERNELS_MODULE_SURVEY_H
#define PRELOAD_EXACT_KERNELS_MODULE_SURVEY_H

#include "preload/util/base.h"

struct module_survey {
    bool is_wanted; /* some kernel in it is */
    size_t count;
    struct {
        uint64_t name_hash;
        uint32_t accesses;
    } special[];
};

/* To be freed. NULL if the cubin cannot be read. */
struct module_survey *survey_module(const unsigned char *cubin, size_t size);

/* The kernel's accesses that are no loads, stores or atomics, as the causes in trace_measurement_flag. */
uint32_t special_accesses(const struct module_survey *survey, const char *name);

#endif
