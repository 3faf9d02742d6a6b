#include <dlfcn.h>
#include <jni.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>

static int argc;
static char **argv;

static int run(void) {
    void *library = dlopen(argv[1], RTLD_NOW);
    if (library == NULL) {
        fprintf(stderr, "%s\n", dlerror());
        return 1;
    }
    JavaVMOption options[argc];
    JavaVMInitArgs args = {.version = JNI_VERSION_1_8, .options = options};
    for (int i = 3; i < argc; i++) {
        options[args.nOptions++].optionString = argv[i];
    }
    jint (*create)(JavaVM **, JNIEnv **, void *) = dlsym(library, "JNI_CreateJavaVM");
    JavaVM *vm;
    JNIEnv *env;
    if (create(&vm, &env, &args) != JNI_OK) {
        return 1;
    }
    jclass class = (*env)->FindClass(env, argv[2]);
    if (class != NULL) {
        jobject none = (*env)->NewObjectArray(env, 0, (*env)->FindClass(env, "java/lang/String"), NULL);
        (*env)->CallStaticVoidMethod(env, class, (*env)->GetStaticMethodID(env, class, "main", "([Ljava/lang/String;)V"), none);
    }
    (*env)->ExceptionDescribe(env);
    return 1;
}

static void *run_and_exit(void *unused) { exit(run()); }

// Usage: embed LIBJVM CLASS [OPTION...]. Runs the class in a JVM on the main thread, without the java launcher.
// With END_FIRST_THREAD in the environment it runs on a second thread, and the first ends.
int main(int count, char **words) {
    argc = count;
    argv = words;
    if (getenv("END_FIRST_THREAD") == NULL) {
        return run();
    }
    pthread_t second;
    pthread_create(&second, NULL, run_and_exit, NULL);
    pthread_exit(NULL);
}
