// The native half of Traced.java. The JDK's own code calls neither function in that fixture.
#include <jni.h>

JNIEXPORT void JNICALL Java_Traced_callJNI(JNIEnv *env, jclass self, jint times) {
    for (jint i = 0; i < times; i++) {
        (*env)->GetVersion(env);
        (*env)->GetObjectRefType(env, self);
        (*env)->GetObjectRefType(env, self);
    }
}
