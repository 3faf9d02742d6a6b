#include <fcntl.h>
#include <jni.h>
#include <unistd.h>

// The parent of a vfork sleeps in state D until the child exits, which this one does within three minutes.
JNIEXPORT void JNICALL Java_Arithmetic_blockUntil(JNIEnv *env, jclass class, jstring file, jstring blocked, jstring woken) {
    const char *path = (*env)->GetStringUTFChars(env, file, NULL);
    const char *blocked_path = (*env)->GetStringUTFChars(env, blocked, NULL);
    pid_t jvm = getpid();
    if (vfork() == 0) {
        close(creat(blocked_path, 0600));
        for (int i = 0; i < 18000 && getppid() == jvm && access(path, F_OK) != 0; i++) {
            usleep(10000);
        }
        _exit(0);
    }
    close(creat((*env)->GetStringUTFChars(env, woken, NULL), 0600));
}
