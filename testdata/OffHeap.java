import java.io.File;
import java.io.RandomAccessFile;
import java.lang.management.BufferPoolMXBean;
import java.lang.management.ManagementFactory;
import java.nio.ByteBuffer;
import java.nio.channels.FileChannel;
import java.util.ArrayList;
import java.util.LinkedList;
import java.util.List;
import java.util.zip.Deflater;
import java.util.zip.Inflater;

/** Owns native memory in every way. Its argument is the library of offheap.c. */
public final class OffHeap {
    static final int MB = 1 << 20;
    static final List<Object> BUFFERS = new ArrayList<>(), VIEWS = new ArrayList<>(), ENDED = new ArrayList<>();
    static final List<Object> DEFLATERS = new LinkedList<>(), LINKS = new ArrayList<>(), HANDLES = new ArrayList<>();
    static final List<Object> ARENAS = new ArrayList<>(), AUTOMATIC = new ArrayList<>(), GLOBAL = new ArrayList<>();

    static final class Link {
        final Inflater inflater = new Inflater();
    }

    static final class Handle {
        final long peer = open(MB);
    }

    /** Returns a small chunk that points to one of so many bytes. */
    static native long open(int bytes);

    /** Allocates chunks that nothing points to. */
    static native void leak(int count, int bytes);

    /** Allocates chunks that only the library's data leads to. */
    static native void cache(int count, int bytes);

    /** Returns the bytes that malloc has handed out. */
    static native long inUse();

    public static void main(String[] args) throws Exception {
        if (args.length > 0) {
            System.load(args[0]);
        }
        Fixture.serve(words -> {
            for (String word : words) {
                OffHeap.class.getDeclaredMethod(word).invoke(null);
            }
            for (BufferPoolMXBean pool : ManagementFactory.getPlatformMXBeans(BufferPoolMXBean.class)) {
                Fixture.say(pool.getName(), pool.getMemoryUsed());
            }
        });
    }

    static void buffers() throws Exception {
        for (int i = 0; i < 70; i++) {
            ByteBuffer buffer = ByteBuffer.allocateDirect(MB);
            BUFFERS.add(buffer);
            buffer.position(100);
            VIEWS.add(buffer.duplicate());
            VIEWS.add(buffer.slice().asIntBuffer());
        }
        File file = File.createTempFile("mapped", null);
        try (RandomAccessFile open = new RandomAccessFile(file, "rw")) {
            VIEWS.add(open.getChannel().map(FileChannel.MapMode.READ_WRITE, 0, 8 * MB));
        }
        file.delete();
    }

    static void zlib() throws Exception {
        byte[] packed = new byte[1000];
        Deflater packer = new Deflater();
        packer.setInput(new byte[70_000]);
        packer.finish();
        packer.deflate(packed);
        packer.end();
        ENDED.add(packer);
        long before = inUse();
        for (int i = 0; i < 300; i++) {
            DEFLATERS.add(new Deflater());
        }
        long between = inUse();
        for (int i = 0; i < 300; i++) {
            Link link = new Link();
            if (i % 2 == 0) {
                link.inflater.setInput(packed);
                link.inflater.inflate(new byte[100]);
            }
            LINKS.add(link);
        }
        Fixture.say("inflaters", inUse() - between);
        Fixture.say("deflaters", between - before);
    }

    static void garbage() {
        for (int i = 0; i < 10; i++) {
            ByteBuffer.allocateDirect(MB);
            new Deflater();
        }
    }

    static void jni() {
        for (int i = 0; i < 12; i++) {
            HANDLES.add(new Handle());
        }
        leak(500, 40_000);
        cache(100, 50_000);
    }

    // Reflection lets this compile for JDK 8.
    static void ffm() throws Exception {
        Class<?> arena = Class.forName("java.lang.foreign.Arena");
        for (String kind : new String[] {"ofConfined", "ofShared", "ofAuto", "global"}) {
            Object one = arena.getMethod(kind).invoke(null);
            for (int i = 0; i < 8; i++) {
                Object segment = arena.getMethod("allocate", long.class, long.class).invoke(one, MB, kind.equals("global") ? 8 : 64);
                (kind.equals("ofAuto") ? AUTOMATIC : kind.equals("global") ? GLOBAL : ARENAS).add(segment);
            }
            if (kind.equals("ofConfined") || kind.equals("ofShared")) {
                Object closed = arena.getMethod(kind).invoke(null);
                for (int i = 0; i < 3; i++) {
                    ENDED.add(arena.getMethod("allocate", long.class).invoke(closed, MB));
                }
                arena.getMethod("close").invoke(closed);
            }
        }
    }

    /** Forgets to release buffers, and writes to none. */
    static void netty() throws Exception {
        Class<?> type = Class.forName("io.netty.buffer.PooledByteBufAllocator");
        Object allocator = type.getField("DEFAULT").get(null);
        for (int i = 0; i < 96; i++) {
            type.getMethod("directBuffer", int.class).invoke(allocator, MB);
        }
        Object metric = type.getMethod("metric").invoke(allocator);
        Fixture.say("netty", metric.getClass().getMethod("usedDirectMemory").invoke(metric));
    }
}
