#include <dlfcn.h>
#include <jni.h>
#include <stdio.h>

// Usage: embed LIBJVM CLASS [OPTION...]. Runs the class in a JVM on the main thread, without the java launcher.
int main(int argc, char **argv) {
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
        (*env)->CallStaticVoidMethod(env, class, (*env)->GetStaticMethodID(env, class, "main", "([Ljava/lang/String;)V"), NULL);
    }
    (*env)->ExceptionDescribe(env);
    return 1;
}
