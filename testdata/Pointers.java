// jdk: 7

import java.lang.reflect.Array;
import sun.misc.Unsafe;

/** Says what Unsafe knows of sizes, and shows the raw form of one reference. */
public class Pointers {
    static class OneByte { byte first; }

    static final Object[] HOLDER = {new OneByte()};

    public static void main(String[] args) throws Exception {
        Unsafe unsafe = Fixture.unsafe();
        Fixture.say("address size", unsafe.addressSize());
        Fixture.say("header size", unsafe.objectFieldOffset(OneByte.class.getDeclaredField("first")));
        for (Class<?> c : new Class<?>[] {Object.class, boolean.class, byte.class, char.class, short.class, int.class, float.class, long.class, double.class}) {
            Class<?> array = Array.newInstance(c, 0).getClass();
            Fixture.say(c.isPrimitive() ? c.getName() : "ref", unsafe.arrayIndexScale(array) + " " + unsafe.arrayBaseOffset(array));
        }
        ((OneByte) HOLDER[0]).first = 77;
        Fixture.say("narrow", unsafe.getInt(HOLDER, (long) unsafe.arrayBaseOffset(Object[].class)));
        Fixture.serve(new Fixture.Commands() {
            // "peek ADDRESS" says the byte there.
            public void run(String[] words) throws Exception {
                Fixture.say("byte", Fixture.unsafe().getByte(Long.decode(words[1])));
            }
        });
    }
}
