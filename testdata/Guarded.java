// jdk: 11

import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;

/**
 * Keeps 1,000 secrets and needs only java.base. The command "self PROGRAM ARGUMENT..." runs a program
 * with this JVM's pid as its last argument, as a library does with its helper process.
 * From "spin" until the next command, one thread is busy.
 */
public class Guarded {
    static final class Secret { long value; }

    static final Secret[] SECRETS = new Secret[1000];
    static volatile boolean spinning;

    static final class Spinner extends Thread {
        public void run() {
            while (spinning) { }
        }
    }

    public static void main(String[] args) throws Exception {
        for (int i = 0; i < SECRETS.length; i++) {
            SECRETS[i] = new Secret();
        }
        Fixture.serve(new Fixture.Commands() {
            public void run(String[] words) throws Exception {
                if (words[0].equals("gc")) {
                    System.gc();
                }
                spinning = words[0].equals("spin");
                if (spinning) {
                    new Spinner().start();
                }
                if (!words[0].equals("self")) {
                    return;
                }
                List<String> command = new ArrayList<>(Arrays.asList(words).subList(1, words.length));
                command.add(Long.toString(ProcessHandle.current().pid()));
                Process child = new ProcessBuilder(command).redirectErrorStream(true).start();
                Fixture.say("output", new String(child.getInputStream().readAllBytes(), "UTF-8").replace('\n', ' '));
                Fixture.say("exit", child.waitFor());
            }
        });
    }
}
