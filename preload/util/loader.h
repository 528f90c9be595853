/* What the dynamic loader knows: modules, and symbols as they would resolve without the recorder. */
#ifndef PRELOAD_UTIL_LOADER_H
#define PRELOAD_UTIL_LOADER_H

#include "preload/util/base.h"

#include <link.h>

struct module {
    uintptr_t start, end, bias;
    const char *name; /* empty for the executable */
    const ElfW(Phdr) * headers;
    size_t header_count;
};

static inline bool module_holds(const struct module *module, uintptr_t address)
{
    return address - module->start < module->end - module->start;
}

bool module_at(uintptr_t address, struct module *module);
/* The first module whose file name starts with `prefix`. */
bool module_named(const char *prefix, struct module *module);
/* None is unloaded meanwhile. */
void for_each_module(void (*visit)(const struct module *module));
/* The first of that type, or NULL. */
const ElfW(Phdr) * module_segment(const struct module *module, ElfW(Word) type);
/* Whether the file name in `path` starts so. */
bool has_prefix(const char *path, const char *prefix);
/* `path` holds PATH_MAX bytes. */
void module_path(const struct module *module, char *path);
/* Searches the module and what it depends on. */
void *module_symbol(const struct module *module, const char *name);

typedef void *dlsym_function(void *handle, const char *name);
dlsym_function *real_dlsym(void);

/* The definition that code at `caller` would be bound to if the recorder were not loaded, or NULL. */
void *symbol_for_caller(const char *name, uintptr_t caller);
/* Any definition but the recorder's, even in a library that was loaded RTLD_LOCAL. */
void *symbol_anywhere(const char *name);

bool is_recorder_code(const void *address);
bool is_nvidias_code(uintptr_t address);

/* Changes whenever a library has been unloaded: whatever was cached by address is then stale. */
uint32_t loader_epoch(void);

#endif
