import java.io.IOException;
import java.io.OutputStream;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.Socket;
import java.nio.ByteBuffer;
import java.nio.channels.Pipe;
import java.nio.channels.ReadableByteChannel;
import java.nio.channels.ServerSocketChannel;
import java.nio.channels.SocketChannel;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.atomic.AtomicLong;

/** Threads in system calls that a stop could harm. It counts the harm that they see. */
public class Writers {
    static final int LARGE = 16 << 20;
    static final AtomicLong writes = new AtomicLong(), shortWrites = new AtomicLong(), nativeReturns = new AtomicLong();
    static final List<ReadableByteChannel> peers = new ArrayList<>();
    static final List<Thread> blocked = new ArrayList<>();

    /** Only the frame of a thread that writes holds one. */
    static final class Held {
        volatile int uses;
    }

    interface Write {
        long run() throws IOException;
    }

    /** Makes the call that is named, and returns when that does. */
    static native void sleepIn(String call);

    static void checked(long size, Write write) {
        Held held = new Held();
        try {
            if (write.run() != size) {
                shortWrites.incrementAndGet();
            }
        } catch (IOException readerIsGone) {
            System.exit(1);
        }
        writes.incrementAndGet();
        held.uses++;
    }

    static Thread named(String name, Runnable work) {
        Thread thread = Fixture.daemon(work);
        thread.setName(name);
        return thread;
    }

    static InetSocketAddress loopback(int port) {
        return new InetSocketAddress(InetAddress.getLoopbackAddress(), port);
    }

    static SocketChannel unreadSocket() throws IOException {
        try (ServerSocketChannel server = ServerSocketChannel.open().bind(loopback(0))) {
            SocketChannel out = SocketChannel.open(server.getLocalAddress());
            peers.add(server.accept());
            return out;
        }
    }

    /** Starts three writes that nobody reads. */
    static void block() throws IOException {
        ByteBuffer bytes = ByteBuffer.allocateDirect(LARGE), half = (ByteBuffer) bytes.duplicate().limit(LARGE / 2);
        SocketChannel plain = unreadSocket(), gathering = unreadSocket();
        Pipe pipe = Pipe.open();
        peers.add(pipe.source());
        blocked.add(named("socket", () -> checked(LARGE, () -> plain.write(bytes.duplicate()))));
        blocked.add(named("gathering", () -> checked(LARGE, () -> gathering.write(new ByteBuffer[] {half.duplicate(), half.duplicate()}))));
        blocked.add(named("pipe", () -> checked(LARGE, () -> pipe.sink().write(bytes.duplicate()))));
    }

    /** Lets the blocked writes end, unless one already has. */
    static void drain() throws Exception {
        if (writes.get() > 0) {
            return;
        }
        for (ReadableByteChannel peer : peers) {
            for (ByteBuffer all = ByteBuffer.allocateDirect(LARGE); all.hasRemaining(); ) {
                peer.read(all);
            }
        }
        for (Thread thread : blocked) {
            thread.join();
        }
    }

    /** Writes without rest to a reader outside the JVM, through a channel or through a Socket's stream. */
    static void flood(String way, int port, int size) throws IOException {
        Write write;
        if (way.equals("channel")) {
            SocketChannel channel = SocketChannel.open(loopback(port));
            ByteBuffer bytes = ByteBuffer.allocateDirect(size);
            write = () -> channel.write(bytes.duplicate());
        } else {
            OutputStream stream = new Socket(InetAddress.getLoopbackAddress(), port).getOutputStream();
            byte[] bytes = new byte[size];
            write = () -> {
                stream.write(bytes);
                return size;
            };
        }
        named("flood", () -> {
            while (true) {
                checked(size, write);
            }
        });
    }

    public static void main(String[] args) throws Exception {
        Fixture.serve(words -> {
            switch (words[0]) {
            case "block":
                block();
                break;
            case "drain":
                drain();
                break;
            case "flood":
                flood(words[1], Integer.parseInt(words[2]), Integer.parseInt(words[3]));
                break;
            case "native":
                System.load(words[1]);
                named(words[2], () -> {
                    while (true) {
                        sleepIn(words[2]);
                        nativeReturns.addAndGet(words[2].equals("event_loop") ? 0 : 1);
                    }
                });
                break;
            default:
            }
            Fixture.say("pid", java.lang.management.ManagementFactory.getRuntimeMXBean().getName().split("@")[0]);
            Fixture.say("writes", writes);
            Fixture.say("short_writes", shortWrites);
            Fixture.say("native_returns", nativeReturns);
        });
    }
}
