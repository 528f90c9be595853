/* What a kernel's signature says about its pointer parameters. */
#ifndef ANALYZER_MODEL_MEMORY_SIGNATURE_H
#define ANALYZER_MODEL_MEMORY_SIGNATURE_H

#include "analyzer/base/access.h"

#include <glib.h>

/*
 * An enum access_mode for each of `count` parameters of a demangled name: read for a pointer to
 * const, write for another pointer, unknown for the rest. Free it with g_free.
 */
uint8_t *declared_modes(const char *signature, unsigned count);

#endif
