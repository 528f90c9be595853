/* Finds and runs NVIDIA's disassembler. Results are the caller's to g_free(). */
#ifndef ANALYZER_KERNEL_NVDISASM_H
#define ANALYZER_KERNEL_NVDISASM_H

#include <glib.h>

/* Only the user's environment and this executable's place decide; a trace never does. */
char *nvdisasm_find(GError **error);

/* The listing of bare instructions. */
char *nvdisasm_run(const char *path, unsigned architecture, const void *code, size_t size, GError **error);

#endif
