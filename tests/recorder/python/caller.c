/* caller LIBPYTHON LINES: calls one Python function, from the line that each letter of LINES names. */
#include <dlfcn.h>
#include <stddef.h>

#define FIND(type, name, ...) ((type(*)(__VA_ARGS__))dlsym(python, #name))

static const char source[] = "import ctypes\n"
                             "driver = ctypes.CDLL('libcuda.so.1')\n"
                             "context = ctypes.c_void_p()\n"
                             "driver.cuInit(0)\n"
                             "driver.cuDevicePrimaryCtxRetain(ctypes.byref(context), 0)\n"
                             "driver.cuCtxSetCurrent(context)\n"
                             "def wait(): driver.cuCtxSynchronize()\n";

int main(int count, char **arguments)
{
    void *python = count == 3 ? dlopen(arguments[1], RTLD_NOW | RTLD_GLOBAL) : NULL;

    if (!python)
        return 1;
    FIND(void, Py_Initialize, void)();
    if (FIND(int, PyRun_SimpleString, const char *)(source) != 0)
        return 1;

    void *module = FIND(void *, PyImport_AddModule, const char *)("__main__");
    void *wait = FIND(void *, PyObject_GetAttrString, void *, const char *)(module, "wait");
    void *(*call)(void *) = FIND(void *, PyObject_CallNoArgs, void *);

    for (const char *line = arguments[2]; *line; line++) {
        if (*line == 'a' && !call(wait))
            return 1;
        if (*line == 'b' && !call(wait))
            return 2;
    }
    return 0;
}
