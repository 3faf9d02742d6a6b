// jdk: 11

import java.io.File;
import java.util.*;
import org.graalvm.visualvm.lib.jfluid.heap.*;

/** Says what VisualVM's library finds in a heap dump of Dumped. Each command is the path of one. */
public class DumpReader {
    public static void main(String[] args) throws Exception {
        Fixture.serve(words -> read(HeapFactory.createHeap(new File(String.join(" ", words)))));
    }

    static void read(Heap heap) {
        long objects = 0;
        for (JavaClass c : heap.getAllClasses()) {
            objects += c.getInstancesCount();
            if (c.getName().startsWith("Dumped$") && !c.getName().contains("Lambda")) {
                Fixture.say("count " + c.getName(), c.getInstancesCount());
            }
        }
        Fixture.say("objects", objects);
        JavaClass main = heap.getJavaClassByName("Dumped");
        for (String name : List.of("sample", "longs", "sparse")) {
            Fixture.say("value " + name, show(heap, (Instance) main.getValueOfStaticField(name)));
        }
        Fixture.say("value statics", show(heap, heap.getJavaClassByName("Dumped$Sample").getStaticFieldValues()));
        Fixture.say("path Leaf", path(heap, "Dumped$Leaf"));
        Fixture.say("root OnStack", path(heap, "Dumped$OnStack"));
        Fixture.say("root OnVirtualStack", path(heap, "Dumped$OnVirtualStack"));
        Set<String> frames = new TreeSet<>();
        for (GCRoot root : heap.getGCRoots()) {
            if (root instanceof JavaFrameGCRoot && ((JavaFrameGCRoot) root).getFrameNumber() >= 0
                    && root.getInstance() != null && root.getInstance().getJavaClass().getName().equals("Dumped$OnStack")) {
                JavaFrameGCRoot local = (JavaFrameGCRoot) root;
                frames.add(local.getThreadGCRoot().getStackTrace()[local.getFrameNumber()].toString());
            }
        }
        Fixture.say("frames", frames);
    }

    /** Lists the classes on the way to a root, or as far as a static field. */
    static String path(Heap heap, String name) {
        JavaClass c = heap.getJavaClassByName(name);
        if (c == null || c.getInstancesCount() == 0) {
            return "none";
        }
        String path = "";
        for (Instance i = c.getInstances().get(0); i != null; i = i.getNearestGCRootPointer()) {
            JavaClass mirrored = heap.getJavaClassByID(i.getInstanceId());
            if (mirrored != null) {
                return path + "class " + mirrored.getName();
            }
            path += i.getJavaClass().getName() + " < ";
            if (i.isGCRoot()) {
                return path + heap.getGCRoots(i).iterator().next().getKind();
            }
        }
        return path + "unreachable";
    }

    static String show(Heap heap, List<FieldValue> fields) {
        Map<String, String> shown = new TreeMap<>();
        for (FieldValue f : fields) {
            if (!f.getField().getName().startsWith("<")) {
                shown.put(f.getField().getDeclaringClass().getName() + "." + f.getField().getName(),
                        f instanceof ObjectFieldValue ? show(heap, ((ObjectFieldValue) f).getInstance()) : f.getValue());
            }
        }
        return shown.toString();
    }

    static String show(Heap heap, Instance i) {
        if (i == null) {
            return "null";
        }
        String type = i.getJavaClass().getName();
        List<String> values = new ArrayList<>();
        if (type.equals("java.lang.Class")) {
            return type;
        } else if (type.equals("java.lang.String")) {
            return show(heap, (Instance) i.getValueOfField("value"));
        } else if (i instanceof PrimitiveArrayInstance) {
            values.addAll(((PrimitiveArrayInstance) i).getValues());
        } else if (i instanceof ObjectArrayInstance) {
            ((ObjectArrayInstance) i).getValues().forEach(e -> values.add(show(heap, e)));
        } else {
            return type + show(heap, i.getFieldValues());
        }
        return (type + (values.size() > 100 ? " length " + values.size() + " hash " + values.hashCode() : values)).replace("\0", "NUL");
    }
}
