// Preloaded, it starts a thread that has the name and the stack size of a collector's.
#define _GNU_SOURCE
#include <pthread.h>
#include <unistd.h>

static void *rest(void *unused) {
    for (;;) pause();
}

__attribute__((constructor)) static void start(void) {
    pthread_t thread;
    pthread_attr_t attributes;
    pthread_attr_init(&attributes);
    pthread_attr_setstacksize(&attributes, 1 << 20);
    pthread_create(&thread, &attributes, rest, NULL);
    pthread_setname_np(thread, "GC Thread#99");
}
