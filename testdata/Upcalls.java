// jdk: 22

import java.io.IOException;
import java.lang.foreign.Arena;
import java.lang.foreign.FunctionDescriptor;
import java.lang.foreign.Linker;
import java.lang.foreign.MemorySegment;
import java.lang.foreign.ValueLayout;
import java.lang.invoke.MethodHandles;

/** The main thread serves from inside a callback of libc's qsort. Any command then crashes it. */
public class Upcalls {
    static volatile Object sink;

    static final class Held {
        volatile int uses;
    }

    static Held make() {
        Held held = new Held();
        sink = held;
        sink = null;
        return held;
    }

    static void badWrite() {
        Held held = make();
        MemorySegment.ofAddress(16).reinterpret(8).set(ValueLayout.JAVA_INT, 0, 1);
        held.uses++;
    }

    static int callback(MemorySegment a, MemorySegment b) {
        Held held = make();
        try {
            Fixture.serve(words -> badWrite());
        } catch (IOException e) {
            e.printStackTrace();
        }
        return held.uses;
    }

    public static void main(String[] args) throws Throwable {
        Held held = make();
        Linker linker = Linker.nativeLinker();
        var compare = FunctionDescriptor.of(ValueLayout.JAVA_INT, ValueLayout.ADDRESS, ValueLayout.ADDRESS);
        var method = MethodHandles.lookup().findStatic(Upcalls.class, "callback", compare.toMethodType());
        var qsort = FunctionDescriptor.ofVoid(ValueLayout.ADDRESS, ValueLayout.JAVA_LONG, ValueLayout.JAVA_LONG, ValueLayout.ADDRESS);
        linker.downcallHandle(linker.defaultLookup().find("qsort").get(), qsort)
                .invoke(Arena.global().allocate(8), 2L, 4L, linker.upcallStub(method, compare, Arena.global()));
        held.uses++;
    }
}
