// Usage: embed_python LIBPYTHON SCRIPT [ARGUMENT...]. Runs the script with that library.
#include <dlfcn.h>
#include <stdio.h>
#include <stdlib.h>
#include <wchar.h>

int main(int argc, char** argv) {
    void* library = dlopen(argv[1], RTLD_NOW | RTLD_GLOBAL);
    if (library == NULL) {
        fprintf(stderr, "%s\n", dlerror());
        return 1;
    }
    wchar_t** arguments = (wchar_t**)calloc(argc, sizeof *arguments);
    for (int i = 1; i < argc; ++i) {
        arguments[i - 1] = calloc(4096, sizeof(wchar_t));
        mbstowcs(arguments[i - 1], argv[i == 1 ? 0 : i], 4095);
    }
    int (*run)(int, wchar_t**) = (int (*)(int, wchar_t**))dlsym(library, "Py_Main");
    return run(argc - 1, arguments);
}
