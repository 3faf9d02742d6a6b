// The native half of Roots.java.
#include <jni.h>

JNIEXPORT void JNICALL Java_Roots_keepGlobal(JNIEnv *env, jclass roots, jclass strong, jclass weak, jint n) {
	for (int i = 0; i < n; i++) {
		(*env)->NewGlobalRef(env, (*env)->AllocObject(env, strong));
		(*env)->NewWeakGlobalRef(env, (*env)->AllocObject(env, weak));
	}
}

JNIEXPORT void JNICALL Java_Roots_keepLocal(JNIEnv *env, jclass roots, jclass outer, jclass inner, jint n) {
	for (int i = 0; i < n; i++) {
		(*env)->AllocObject(env, outer);
	}
	(*env)->PushLocalFrame(env, n);
	for (int i = 0; i < n; i++) {
		(*env)->AllocObject(env, inner);
	}
	(*env)->CallStaticVoidMethod(env, roots, (*env)->GetStaticMethodID(env, roots, "waitForever", "()V"));
}
