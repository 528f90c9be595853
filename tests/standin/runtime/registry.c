// What nvcc's generated constructors register. The driver hears of a fatbin when it is first used.
#include "call.h"

#include <pthread.h>
#include <stdlib.h>

struct symbol {
    const void *host_address;
    const char *name;
    void **managed_pointer; // where the program keeps a managed variable's address
    struct symbol *next;
};

struct fatbin {
    const void *image;
    CUlibrary library;
    struct symbol *symbols;
    struct fatbin *next;
};

static struct fatbin *fatbins;
static pthread_mutex_t registry_lock = PTHREAD_MUTEX_INITIALIZER;

static void *allocate_or_abort(size_t size)
{
    void *memory = malloc(size);
    if (!memory)
        abort();
    return memory;
}

static void add_symbol(struct fatbin *fatbin, const void *host_address, const char *name,
                       void **managed_pointer)
{
    struct symbol *symbol = allocate_or_abort(sizeof *symbol);
    pthread_mutex_lock(&registry_lock);
    *symbol = (struct symbol){host_address, name, managed_pointer, fatbin->symbols};
    fatbin->symbols = symbol;
    pthread_mutex_unlock(&registry_lock);
}

static cudaError_t load(struct fatbin *fatbin)
{
    static pthread_mutex_t load_lock = PTHREAD_MUTEX_INITIALIZER;
    cudaError_t status = cudaSuccess;
    pthread_mutex_lock(&load_lock);
    if (!fatbin->library)
        status = DRIVER(cuLibraryLoadData, &fatbin->library, fatbin->image, NULL, NULL, 0, NULL, NULL, 0);
    pthread_mutex_unlock(&load_lock);
    return status;
}

static struct symbol *find_in(const struct fatbin *fatbin, const void *host_address)
{
    struct symbol *symbol = fatbin->symbols;
    while (symbol && symbol->host_address != host_address)
        symbol = symbol->next;
    return symbol;
}

static struct symbol *find_symbol(struct fatbin **home, const void *host_address)
{
    struct symbol *symbol = NULL;
    pthread_mutex_lock(&registry_lock);
    for (struct fatbin *fatbin = fatbins; fatbin && !symbol; fatbin = fatbin->next) {
        symbol = find_in(fatbin, host_address);
        *home = fatbin;
    }
    pthread_mutex_unlock(&registry_lock);
    return symbol;
}

cudaError_t standin_find_kernel(CUkernel *kernel, const void *host_function)
{
    struct fatbin *fatbin;
    const struct symbol *symbol = find_symbol(&fatbin, host_function);
    if (!symbol) {
        // The runtime takes a cudaKernel_t wherever it takes a function; the driver judges it.
        *kernel = (CUkernel)host_function;
        return cudaSuccess;
    }
    TRY(load(fatbin));
    return DRIVER(cuLibraryGetKernel, kernel, fatbin->library, symbol->name);
}

cudaError_t standin_find_variable(CUdeviceptr *address, size_t *size, const void *host_variable)
{
    struct fatbin *fatbin;
    const struct symbol *symbol = find_symbol(&fatbin, host_variable);
    if (!symbol)
        return cudaErrorInvalidSymbol;
    TRY(load(fatbin));
    cudaError_t status = DRIVER(cuLibraryGetGlobal, address, size, fatbin->library, symbol->name);
    return status == cudaErrorSymbolNotFound ? cudaErrorInvalidSymbol : status;
}

EXPORT struct fatbin *__cudaRegisterFatBinary(const void *image)
{
    struct fatbin *fatbin = allocate_or_abort(sizeof *fatbin);
    pthread_mutex_lock(&registry_lock);
    *fatbin = (struct fatbin){.image = image, .next = fatbins};
    fatbins = fatbin;
    pthread_mutex_unlock(&registry_lock);
    return fatbin;
}

EXPORT void __cudaRegisterFatBinaryEnd(PARAMETERS((struct fatbin *, fatbin))) {}

// The next three leave out trailing parameters that tell the stand-in nothing.
EXPORT void __cudaRegisterFunction(PARAMETERS((struct fatbin *, fatbin), (const void *, host_function),
                                              (char *, device_function), (const char *, name)))
{
    add_symbol(fatbin, host_function, name, NULL);
}

EXPORT void __cudaRegisterVar(PARAMETERS((struct fatbin *, fatbin), (const void *, host_variable),
                                         (char *, device_variable), (const char *, name)))
{
    add_symbol(fatbin, host_variable, name, NULL);
}

EXPORT void __cudaRegisterManagedVar(PARAMETERS((struct fatbin *, fatbin), (void **, host_pointer),
                                                (char *, device_variable), (const char *, name)))
{
    add_symbol(fatbin, host_pointer, name, host_pointer);
}

// Called before the program first touches a managed variable.
EXPORT char __cudaInitModule(struct fatbin *fatbin)
{
    if (standin_load_driver() != cudaSuccess || standin_bind_context() != cudaSuccess ||
        load(fatbin) != cudaSuccess)
        return false;
    for (struct symbol *symbol = fatbin->symbols; symbol; symbol = symbol->next) {
        CUdeviceptr address;
        if (!symbol->managed_pointer)
            continue;
        if (DRIVER(cuLibraryGetManaged, &address, NULL, fatbin->library, symbol->name) != cudaSuccess)
            return false;
        *symbol->managed_pointer = (void *)address;
        symbol->host_address = (void *)address;
    }
    return true;
}

EXPORT void __cudaUnregisterFatBinary(struct fatbin *fatbin)
{
    pthread_mutex_lock(&registry_lock);
    struct fatbin **link = &fatbins;
    while (*link != fatbin)
        link = &(*link)->next;
    *link = fatbin->next;
    pthread_mutex_unlock(&registry_lock);
    if (fatbin->library && standin_load_driver() == cudaSuccess)
        standin_driver->cuLibraryUnload(fatbin->library);
    while (fatbin->symbols) {
        struct symbol *symbol = fatbin->symbols;
        fatbin->symbols = symbol->next;
        free(symbol);
    }
    free(fatbin);
}

CALL(cudaGetSymbolAddress, 3020, NEEDS_CONTEXT, (void **, address), (const void *, symbol))
{
    return standin_find_variable((CUdeviceptr *)address, NULL, symbol);
}

CALL(cudaGetSymbolSize, 3020, NEEDS_CONTEXT, (size_t *, size), (const void *, symbol))
{
    return standin_find_variable(NULL, size, symbol);
}
