/* embedder LIBPYTHON PYTHON ARGUMENTS...: uses CUDA first, and only then loads Python. */
#include <dlfcn.h>

int main(int count, char **arguments)
{
    int (*initialize)(unsigned) = dlsym(dlopen("libcuda.so.1", RTLD_NOW), "cuInit");

    if (count < 3 || initialize(0) != 0)
        return 1;

    int (*run_python)(int, char **) = dlsym(dlopen(arguments[1], RTLD_NOW | RTLD_GLOBAL), "Py_BytesMain");
    return run_python(count - 2, arguments + 2);
}
