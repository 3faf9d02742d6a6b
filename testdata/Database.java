// jdk: 11

import java.io.File;
import java.net.URL;
import java.net.URLClassLoader;
import java.sql.*;
import java.util.Properties;
import java.util.Random;
import java.util.UUID;
import java.util.concurrent.Semaphore;

/**
 * Runs H2, from the jar in its argument, as a TCP server on loopback with two clients. Each row of one
 * table has a UUID, and the load makes no other. "progress" waits for more transactions, and "rest" ends the load.
 */
public class Database {
    static final int ROWS = 20_000, ORDERS = 500;
    static final Semaphore DONE = new Semaphore(0);
    static final Thread[] CLIENTS = new Thread[2];
    static final Connection[] CONNECTIONS = new Connection[CLIENTS.length];

    static volatile boolean resting;
    static Object server;
    static Connection owner;

    public static void main(String[] args) throws Exception {
        System.setProperty("h2.bindAddress", "127.0.0.1");
        ClassLoader h2 = new URLClassLoader(new URL[] {new File(args[0]).toURI().toURL()});
        Driver driver = (Driver) h2.loadClass("org.h2.Driver").getConstructor().newInstance();
        Properties login = new Properties();
        login.put("user", "shop");
        login.put("password", UUID.randomUUID().toString());
        owner = driver.connect("jdbc:h2:mem:shop", login);
        fill();

        Class<?> tool = h2.loadClass("org.h2.tools.Server");
        server = tool.getMethod("createTcpServer", String[].class).invoke(null, (Object) new String[] {"-tcpPort", "0"});
        tool.getMethod("start").invoke(server);
        String url = "jdbc:h2:tcp://127.0.0.1:" + tool.getMethod("getPort").invoke(server) + "/mem:shop";
        for (int i = 0; i < CLIENTS.length; i++) {
            int client = i;
            CONNECTIONS[i] = driver.connect(url, login);
            CLIENTS[i] = new Thread(() -> load(client));
            CLIENTS[i].start();
        }
        Fixture.say("count org.h2.value.ValueUuid", ROWS);
        Fixture.serve(words -> {
            if (words[0].equals("progress")) {
                DONE.drainPermits();
                DONE.acquire(20);
                return;
            }
            resting = true;
            for (Thread client : CLIENTS) {
                client.join();
            }
        });
    }

    static void fill() throws SQLException {
        try (Statement s = owner.createStatement()) {
            s.execute("create table customer(id int primary key, token uuid, name varchar)");
            s.execute("create table orders(id int primary key, note varchar)");
        }
        try (PreparedStatement insert = owner.prepareStatement("insert into customer values(?, ?, ?)")) {
            for (int i = 0; i < ROWS; i++) {
                insert.setInt(1, i);
                insert.setObject(2, new UUID(1, i));
                insert.setString(3, "customer " + i);
                insert.execute();
            }
        }
    }

    static void load(int client) {
        Random random = new Random(client);
        try (PreparedStatement read = CONNECTIONS[client].prepareStatement("select name from customer where id >= ? limit 100");
             PreparedStatement write = CONNECTIONS[client].prepareStatement("merge into orders values(?, ?)")) {
            while (!resting) {
                read.setInt(1, random.nextInt(ROWS));
                try (ResultSet names = read.executeQuery()) {
                    while (names.next()) {
                        write.setString(2, "for " + names.getString(1));
                    }
                }
                write.setInt(1, client * ORDERS + random.nextInt(ORDERS));
                write.execute();
                DONE.release();
                Thread.sleep(1);
            }
        } catch (Exception e) {
            e.printStackTrace();
            System.exit(1);
        }
    }
}
