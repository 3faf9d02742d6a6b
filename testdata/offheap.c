// The native half of OffHeap.java.
#include <jni.h>
#include <malloc.h>
#include <stdlib.h>
#include <string.h>

static void *filled(size_t bytes) { return memset(malloc(bytes), 1, bytes); }

JNIEXPORT jlong JNICALL Java_OffHeap_open(JNIEnv *env, jclass type, jint bytes) {
	void **peer = calloc(4, sizeof *peer);
	peer[1] = filled(bytes);
	return (jlong)peer;
}

JNIEXPORT void JNICALL Java_OffHeap_leak(JNIEnv *env, jclass type, jint count, jint bytes) {
	for (int i = 0; i < count; i++) {
		filled(bytes);
	}
}

void **cached;

JNIEXPORT void JNICALL Java_OffHeap_cache(JNIEnv *env, jclass type, jint count, jint bytes) {
	for (int i = 0; i < count; i++) {
		void **next = filled(bytes);
		*next = cached;
		cached = next;
	}
}

JNIEXPORT jlong JNICALL Java_OffHeap_inUse(JNIEnv *env, jclass type) {
	struct mallinfo2 info = mallinfo2();
	return info.uordblks + info.hblkhd;
}
