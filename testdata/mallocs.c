// The native side of Mallocs.java.
#include <jni.h>
#include <malloc.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

static void *filled(size_t size) { return memset(malloc(size), 1, size); }

// Each chunk holds its address only in a form that is no pointer.
JNIEXPORT jlong JNICALL Java_Mallocs_leak(JNIEnv *env, jclass c, jint size) { return ~(jlong)filled(size); }

JNIEXPORT void JNICALL Java_Mallocs_free(JNIEnv *env, jclass c, jlong hidden) { free((void *)~hidden); }

JNIEXPORT jlong JNICALL Java_Mallocs_aligned(JNIEnv *env, jclass c, jint size) { return ~(jlong)memalign(4096, size); }

JNIEXPORT jlong JNICALL Java_Mallocs_grow(JNIEnv *env, jclass c, jlong hidden, jint size) { return ~(jlong)realloc((void *)~hidden, size); }

JNIEXPORT void JNICALL Java_Mallocs_map(JNIEnv *env, jclass c, jint size) {
    memset(mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0), 1, size);
}

static void **kept;

// The library's data holds a list.
JNIEXPORT void JNICALL Java_Mallocs_keep(JNIEnv *env, jclass c, jint size) {
    void **node = filled(size);
    *node = kept;
    kept = node;
}

// A page after the break makes brk fail.
JNIEXPORT jboolean JNICALL Java_Mallocs_blockBreak(JNIEnv *env, jclass c) {
    void *after = (void *)(((size_t)sbrk(0) + 4095) & ~4095ul);
    return mmap(after, 4096, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_FIXED_NOREPLACE, -1, 0) == after;
}

JNIEXPORT jlong JNICALL Java_Mallocs_used(JNIEnv *env, jclass c) {
    struct mallinfo2 info = mallinfo2();
    return info.uordblks + info.hblkhd;
}

JNIEXPORT jlong JNICALL Java_Mallocs_unused(JNIEnv *env, jclass c) { return mallinfo2().fordblks; }

JNIEXPORT void JNICALL Java_Mallocs_trim(JNIEnv *env, jclass c) { malloc_trim(0); }

JNIEXPORT void JNICALL Java_Mallocs_churn(JNIEnv *env, jclass c) {
    void *slots[256] = {0};
    for (unsigned seed = 1;;) {
        int i = rand_r(&seed) % 256;
        free(slots[i]);
        slots[i] = malloc(1100 + rand_r(&seed) % 9000);
    }
}
