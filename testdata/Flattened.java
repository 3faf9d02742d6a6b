// jdk: 28
// javac: --enable-preview --source 28 --add-exports java.base/jdk.internal.misc=ALL-UNNAMED --add-exports java.base/jdk.internal.value=ALL-UNNAMED --add-exports java.base/jdk.internal.vm.annotation=ALL-UNNAMED

import java.lang.reflect.Field;
import java.lang.reflect.Modifier;
import java.time.LocalDate;
import java.util.Arrays;
import java.util.List;
import java.util.Optional;
import java.util.StringJoiner;
import jdk.internal.misc.Unsafe;
import jdk.internal.value.ValueClass;
import jdk.internal.vm.annotation.NullRestricted;

/** Values that the JVM lays out inside their holders. Each Leaf is held only by such a value. */
public class Flattened {
    static final class Leaf {
        final int id;

        Leaf(int id) { this.id = id; }
    }

    value record Point(short x, short y) {}

    value record Tag(Leaf leaf) {}

    value record Nothing() {}

    /** Too wide to be flat in a field that can change, but its own fields cannot. */
    value record Line(Point from, Point to, long weight, Tag tag) {}

    value record Route(Line line) {}

    static final class Holder {
        Point point = new Point((short) 3, (short) -4), absent;
        Tag tag = new Tag(new Leaf(1));
        Nothing nothing = new Nothing();
        Integer count = 123456;
        Optional<Leaf> maybe = Optional.of(new Leaf(2));
        LocalDate day = LocalDate.of(2027, 3, 23);
        Route route = new Route(new Line(point, null, 77, new Tag(new Leaf(3))));
        @NullRestricted Point always;
        byte last = 9;

        Holder() {
            always = new Point((short) 5, (short) 6);
            super();
        }
    }

    static Holder holder = new Holder();
    static Point[] points = {new Point((short) 1, (short) 2), null, new Point((short) 7, (short) 8)};
    static Point[] dense = (Point[]) ValueClass.newNullRestrictedAtomicArray(Point.class, 5, new Point((short) 9, (short) 10));
    static Point[] boxed = (Point[]) ValueClass.newReferenceArray(Point.class, 7);
    static Tag[] tags = new Tag[1000];
    static Integer[] numbers = {1000, null, -3000};
    static List<Integer> list = Arrays.asList(numbers);

    /** Calls with values whose fields compiled code passes one by one, more than fit in registers. */
    static long descend(int depth, Line a, Line b, Line c, boolean stay) throws InterruptedException {
        if (depth > 0) {
            return descend(depth - 1, b, c, a, stay) + a.tag().leaf().id;
        }
        if (stay) {
            Thread.sleep(Long.MAX_VALUE);
        }
        return a.weight() + b.weight() + c.weight();
    }

    static Line line(int id) { return new Line(holder.point, holder.always, id, new Tag(new Leaf(id))); }

    static void scalarized() {
        try {
            for (int i = 0; i < 30_000; i++) {
                descend(4, line(4), line(5), line(6), false);
            }
            descend(4, line(4), line(5), line(6), true);
        } catch (InterruptedException e) {
            throw new AssertionError(e);
        }
    }

    static void sayTrace(Thread caller) throws InterruptedException {
        while (caller.getState() != Thread.State.TIMED_WAITING) {
            Thread.sleep(10);
        }
        StringBuilder trace = new StringBuilder();
        for (StackTraceElement e : caller.getStackTrace()) {
            trace.append(e.getClassName()).append('.').append(e.getMethodName()).append(':').append(e.getLineNumber()).append(' ');
        }
        Fixture.say("trace " + caller.getName(), trace);
        Fixture.say("state " + caller.getName(), caller.getState());
    }

    /** Writes all that a value leads to, as reflection sees it. */
    static String show(Object value) throws IllegalAccessException {
        if (value == null || value instanceof Number) {
            return String.valueOf(value);
        }
        StringJoiner parts = new StringJoiner(" ", "{", "}");
        if (value instanceof Object[] array) {
            for (Object element : array) {
                parts.add(show(element));
            }
        }
        for (Field f : value.getClass().getDeclaredFields()) {
            if (!Modifier.isStatic(f.getModifiers())) {
                f.setAccessible(true);
                parts.add(f.getName() + "=" + show(f.get(value)));
            }
        }
        return parts.toString();
    }

    public static void main(String[] args) throws Exception {
        for (int i = 0; i < tags.length; i += 2) {
            tags[i] = new Tag(new Leaf(1000 + i));
        }
        Unsafe unsafe = Unsafe.getUnsafe();
        for (Class<?> c : List.of(Holder.class, Line.class, Route.class)) {
            for (Field f : c.getDeclaredFields()) {
                Fixture.say(c.getName() + "." + f.getName(), unsafe.objectFieldOffset(f) + " " + unsafe.isFlatField(f)
                        + " " + (unsafe.hasNullMarker(f) ? unsafe.nullMarkerOffset(f) : 0));
            }
        }
        for (Object[] array : List.<Object[]>of(points, dense, boxed)) {
            Fixture.say("points " + array.length, unsafe.arrayInstanceBaseOffset(array) + " " + unsafe.arrayInstanceIndexScale(array)
                    + " " + ValueClass.isFlatArray(array));
        }
        Fixture.say("holder", show(holder));
        Fixture.say("points", show(points));
        Fixture.say("dense", show(dense));
        Fixture.say("boxed", show(boxed));
        Fixture.say("numbers", show(numbers));
        sayTrace(Thread.ofPlatform().name("platform").daemon().start(Flattened::scalarized));
        sayTrace(Thread.ofVirtual().name("virtual").start(Flattened::scalarized));
        Fixture.serve(words -> System.gc());
    }
}
