/* Abyss.overflow: calls itself until the stack ends. */

static volatile int bottomless = 1;

__attribute__((noinline)) int sink(int depth) {
    volatile char padding[64];
    padding[0] = (char)depth;
    return (bottomless ? sink(depth + 1) : 0) + padding[0];
}

int Java_Abyss_overflow(void *env, void *class) {
    (void)env;
    (void)class;
    return sink(0) + 1;
}
