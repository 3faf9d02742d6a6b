import java.io.RandomAccessFile;
import java.lang.reflect.Method;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.nio.IntBuffer;
import java.nio.channels.FileChannel;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Paths;
import java.util.Arrays;
import java.util.Random;

/** Things to save. For each field, it writes a file of that name with what is due. */
public class Payloads {
    static byte[] large = new byte[5_000_001], empty = {};
    static int[] ints = {1, -2};
    static String latin = "café", wide, broken = "a\ud83d\ud83d\ude00\ude00b\ud83d";
    static StringBuilder builder = new StringBuilder(100).append("世界");
    static ByteBuffer slice, direct, directSlice, mapped, freed, freedSlice;
    static IntBuffer directInts, view;

    static void due(String name, byte[] content) throws Exception {
        Files.write(Paths.get(name), content);
    }

    static void due(String name, CharSequence text) throws Exception {
        due(name, text.toString().getBytes(StandardCharsets.UTF_8));
    }

    static void free(ByteBuffer buffer) throws Exception {
        if (Fixture.release() > 8) {
            sun.misc.Unsafe.class.getMethod("invokeCleaner", ByteBuffer.class).invoke(Fixture.unsafe(), buffer);
            return;
        }
        Method get = buffer.getClass().getMethod("cleaner");
        get.setAccessible(true);
        Object cleaner = get.invoke(buffer);
        cleaner.getClass().getMethod("clean").invoke(cleaner);
    }

    public static void main(String[] args) throws Exception {
        new Random(1).nextBytes(large);
        due("large", large);
        due("empty", empty);
        due("ints", ByteBuffer.allocate(8).order(ByteOrder.LITTLE_ENDIAN).putInt(1).putInt(-2).array());

        // Each pair starts at an odd index, so one lies across any even border.
        StringBuilder pairs = new StringBuilder("x");
        for (int i = 0; i < 400_000; i++) pairs.append("😀");
        due("wide", wide = pairs.toString());
        due("latin", latin);
        due("broken", broken);
        due("builder", builder);

        slice = ByteBuffer.wrap(large, 10, 20).slice();
        slice.position(3).limit(7);
        due("slice", Arrays.copyOfRange(large, 10, 30));
        direct = ByteBuffer.allocateDirect(large.length).put(large);
        due("direct", large);
        direct.position(4).limit(12);
        directSlice = direct.slice();
        directInts = direct.asIntBuffer();
        due("directSlice", Arrays.copyOfRange(large, 4, 12));
        due("directInts", Arrays.copyOfRange(large, 4, 12));
        view = slice.asIntBuffer();
        due("mapped", Arrays.copyOf(large, 9000));
        mapped = new RandomAccessFile("mapped", "rw").getChannel().map(FileChannel.MapMode.READ_WRITE, 0, 9000);
        freed = ByteBuffer.allocateDirect(100);
        freedSlice = freed.slice().slice();
        free(freed);
        Fixture.serve();
    }
}
