#include <jni.h>
#include <signal.h>
#include <string.h>
#include <sys/epoll.h>
#include <sys/socket.h>
#include <unistd.h>

static char bytes[16 << 20];

// Each call but the last sleeps for an hour or more, unless it is interrupted.
void sleep_in(const char *call) {
    struct epoll_event event;
    int pair[2], poller = epoll_create1(0);
    socketpair(AF_UNIX, SOCK_STREAM, 0, pair);
    if (!strcmp(call, "epoll_wait")) {
        epoll_wait(poller, &event, 1, -1);
    } else if (!strcmp(call, "sigtimedwait")) {
        sigset_t none;
        sigemptyset(&none);
        sigtimedwait(&none, NULL, &(struct timespec){.tv_sec = 3600});
    } else if (!strcmp(call, "timed_recv")) {
        setsockopt(pair[0], SOL_SOCKET, SO_RCVTIMEO, &(struct timeval){.tv_sec = 3600}, sizeof(struct timeval));
        recv(pair[0], bytes, 1, 0);
    } else if (!strcmp(call, "recv_all")) {
        send(pair[1], bytes, 1, 0);
        recv(pair[0], bytes, 2, MSG_WAITALL);
    } else if (!strcmp(call, "send")) {
        send(pair[0], bytes, sizeof bytes, 0);
    } else if (!strcmp(call, "event_loop")) {
        epoll_wait(poller, &event, 1, 1);
    }
    close(pair[0]);
    close(pair[1]);
    close(poller);
}

JNIEXPORT void JNICALL Java_Writers_sleepIn(JNIEnv *env, jclass class, jstring name) {
    const char *call = (*env)->GetStringUTFChars(env, name, NULL);
    sleep_in(call);
    (*env)->ReleaseStringUTFChars(env, name, call);
}
