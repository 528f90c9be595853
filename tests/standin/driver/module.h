// A module belongs to a context. A library belongs to none, and has a module in each that uses it.
#ifndef STANDIN_DRIVER_MODULE_H
#define STANDIN_DRIVER_MODULE_H

#include "driver.h"

// A module, owned by its context, or a library.
struct program {
    struct slot slot;
    struct cubin cubin;
    struct program *library; // whose cubin this module borrows
};

// A CUfunction, a CUkernel or a variable, owned by its program.
struct binding {
    struct slot slot;
    const struct cubin_symbol *symbol;
    CUdeviceptr address;
};

// module.c
CUresult resolve_library(struct program **library, CUlibrary handle);
CUresult resolve_module(struct program **module, CUmodule handle);
CUresult instantiate_library(struct program **module, struct program *library);

// binding.c
void release_bindings(struct program *program);

#endif
