import java.io.File;
import java.io.RandomAccessFile;
import java.nio.ByteBuffer;
import java.nio.channels.FileChannel;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.locks.LockSupport;
import java.util.zip.Deflater;

/** Has some of each part of an RSS: objects, deep stacks, ended threads, a mapped file, and malloc that is used or freed. */
public class Resident {
    static final int MB = 1 << 20;
    static final List<Object> KEPT = new ArrayList<>();

    static void descend(int depth, CountDownLatch arrived, boolean stay) {
        if (depth > 0) {
            descend(depth - 1, arrived, stay);
            return;
        }
        arrived.countDown();
        while (stay) LockSupport.park();
    }

    static Thread deepThread(boolean stay) throws Exception {
        CountDownLatch arrived = new CountDownLatch(1);
        Thread thread = new Thread(null, () -> descend(3000, arrived, stay), "deep", stay ? MB : 8 * MB);
        thread.setDaemon(true);
        thread.start();
        arrived.await();
        return thread;
    }

    static long addressOf(ByteBuffer buffer) throws Exception {
        java.lang.reflect.Field unsafe = Class.forName("sun.misc.Unsafe").getDeclaredField("theUnsafe");
        unsafe.setAccessible(true);
        sun.misc.Unsafe u = (sun.misc.Unsafe) unsafe.get(null);
        return u.getLong(buffer, u.objectFieldOffset(java.nio.Buffer.class.getDeclaredField("address")));
    }

    public static void main(String[] args) throws Exception {
        for (int i = 0; i < 300_000; i++) KEPT.add(new long[8]);
        for (int i = 0; i < 10; i++) deepThread(true);
        deepThread(false).join();

        ByteBuffer direct = ByteBuffer.allocateDirect(16 * MB);
        KEPT.add(direct);
        Fixture.say("direct", addressOf(direct));

        File file = File.createTempFile("resident", ".dat");
        try (RandomAccessFile open = new RandomAccessFile(file, "rw")) {
            KEPT.add(open.getChannel().map(FileChannel.MapMode.READ_WRITE, 0, 8 * MB).load());
        }
        file.delete();

        // Those that stay keep malloc from giving back the others.
        Deflater[] deflaters = new Deflater[100];
        for (int i = 0; i < deflaters.length; i++) deflaters[i] = new Deflater();
        for (int i = 0; i < deflaters.length; i += 2) deflaters[i].end();
        KEPT.add(deflaters);

        System.gc();
        Fixture.serve(words -> {});
    }
}
