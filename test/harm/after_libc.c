/* Linked with libc before ranktap. Calls ranktap's own dlclose, as ranktap itself does. */
#include <caliper/cali.h>
#include <dlfcn.h>

int main(void) {
    CALI_MARK_BEGIN("main");
    void *ranktap = dlopen("libranktap.so.0", RTLD_LAZY | RTLD_NOLOAD);
    int (*own_dlclose)(void *) = (int (*)(void *))dlsym(ranktap, "dlclose");
    CALI_MARK_END("main");

    return own_dlclose == dlclose ? 2 : own_dlclose(ranktap);
}
