#include "cli/curl.h"

#include <dlfcn.h>

Curl curl;

bool curl_load(GError **error) {
    void *library = dlopen("libcurl.so.4", RTLD_LAZY);
    if (!library) {
        return error_set(error, ERROR_FAILED, "this command needs libcurl: %s", dlerror());
    }
#define FIND(name) curl.name = dlsym(library, "curl_" #name);
    CURL_FUNCTIONS(FIND)
    return true;
}
