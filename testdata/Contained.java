// jdk: 11
// javac: --add-exports java.base/jdk.internal.misc=ALL-UNNAMED

import jdk.internal.misc.Unsafe;

/** Needs only java.base. Any command makes it say its truth. */
public class Contained {
    static final class Parcel {
        byte flag;
        long weight;
        String label;
    }

    static final class OneByte { byte first; }

    static final class Local {}

    static final Parcel[] parcels = new Parcel[1234];

    public static void main(String[] args) throws Exception {
        for (int i = 0; i < parcels.length; i++) {
            parcels[i] = new Parcel();
            parcels[i].label = "parcel " + i;
        }
        // Only a stack reaches this one, and a stack is found by the id that its thread has in the JVM's namespace.
        Local local = new Local();
        Fixture.Commands truth = words -> {
            Unsafe unsafe = Unsafe.getUnsafe();
            Fixture.say("header size", (long) unsafe.objectFieldOffset(OneByte.class, "first"));
            Fixture.say("reference size", unsafe.arrayIndexScale(Object[].class));
            for (String field : new String[] {"flag", "weight", "label"}) {
                Fixture.say("offset " + field, unsafe.objectFieldOffset(Parcel.class, field));
            }
            Fixture.say("label", parcels[77].label);
            Fixture.say("count Contained$Parcel", parcels.length);
            Fixture.say("count Contained$Local", 1);
            Fixture.say("modules", ModuleLayer.boot().modules().size());
            Fixture.say("own pid", ProcessHandle.current().pid());
        };
        // The JDK's files may be gone by the first command, so this loads all that it needs.
        truth.run(null);
        Fixture.serve(truth);
        java.lang.ref.Reference.reachabilityFence(local);
    }
}
