// jdk: 11

import com.google.common.cache.Cache;
import com.google.common.cache.CacheBuilder;
import jakarta.servlet.ServletException;
import jakarta.servlet.http.*;
import java.io.*;
import java.net.*;
import java.nio.file.*;
import java.sql.*;
import java.util.*;
import java.util.concurrent.*;
import java.util.logging.*;
import java.util.regex.Pattern;
import org.apache.catalina.Context;
import org.apache.catalina.startup.Tomcat;

/**
 * Tomcat on loopback, with a webapp that has its own class loader, a bounded Guava cache and a database in H2.
 * It is healthy until a command, or a pair of arguments, plants a leak:
 *
 *   browse N     N requests that leak nothing
 *   crowd N      N requests at once, which start as many workers
 *   sessions N   N sessions that never expire, each with a cart
 *   cache N      N entries in a Guava cache that has no bound
 *   locals N     N workers each keep a trail in a ThreadLocal
 *   logins N     N sessions, most of them one user's, each with the visit's details
 *   stuck N      N requests for reports that never end
 *   search N     N searches on which a regular expression backtracks for years
 *   redeploy N   the webapp is reloaded N times, and each leaves a log handler behind
 *
 * An empty line is "cache 1000".
 */
public class Storefront {
    static final List<Socket> STUCK_CLIENTS = new ArrayList<>();
    static int port;

    public static void main(String[] args) throws Exception {
        Logger.getLogger("").setLevel(Level.OFF);
        Path base = Files.createTempDirectory(Paths.get("").toAbsolutePath(), "tomcat");
        Path classes = Files.createDirectories(base.resolve("shop/WEB-INF/classes"));
        Path compiled = Paths.get(Storefront.class.getProtectionDomain().getCodeSource().getLocation().toURI());
        try (DirectoryStream<Path> files = Files.newDirectoryStream(compiled, "*.class")) {
            for (Path file : files) {
                Files.copy(file, classes.resolve(file.getFileName()));
            }
        }
        Class.forName("org.h2.Driver");
        Tomcat tomcat = new Tomcat();
        tomcat.setBaseDir(base.toString());
        tomcat.setPort(0);
        tomcat.getConnector().setProperty("address", "127.0.0.1");
        Context shop = tomcat.addContext("", base.resolve("shop").toString());
        shop.addLifecycleListener(event -> {
            if (event.getType().equals("before_start")) {
                Tomcat.addServlet(shop, "shop", "Storefront$Pages");
                shop.addServletMappingDecoded("/*", "shop");
            }
        });
        tomcat.start();
        Fixture.say("port", port = tomcat.getConnector().getLocalPort());

        Fixture.Commands commands = line -> {
            String[] words = line.length == 1 ? new String[] {"cache", "1000"} : line;
            for (int i = 0; i < words.length; i += 2) {
                run(shop, words[i], Integer.parseInt(words[i + 1]));
            }
        };
        commands.run(args);
        Fixture.serve(commands);
    }

    static void run(Context shop, String command, int n) throws Exception {
        if (command.equals("stuck") || command.equals("search")) {
            for (int i = 0; i < n; i++) {
                Socket client = new Socket("127.0.0.1", port);
                String path = command.equals("stuck") ? "/reports/" + (2020 + i) : "/search/Donaudampfschifffahrtsgesellschaftskapitaensmuetze!";
                client.getOutputStream().write(("GET " + path + "?" + n + " HTTP/1.0\r\n\r\n").getBytes());
                client.getInputStream().read();
                STUCK_CLIENTS.add(client);
            }
            return;
        }
        boolean atOnce = command.equals("crowd") || command.equals("locals");
        ExecutorService clients = Executors.newFixedThreadPool(atOnce ? n : 1);
        Callable<Void> request = () -> {
            try (InputStream in = new URL("http://127.0.0.1:" + port + "/" + command + "?" + n).openStream()) {
                in.readAllBytes();
            }
            if (command.equals("redeploy")) {
                shop.reload();
            }
            return null;
        };
        for (Future<Void> done : clients.invokeAll(Collections.nCopies(command.equals("cache") ? 1 : n, request))) {
            done.get();
        }
        clients.shutdown();
        clients.awaitTermination(1, TimeUnit.MINUTES);
    }

    public static class Pages extends HttpServlet {
        CyclicBarrier crowd;

        @Override
        protected void doGet(HttpServletRequest request, HttpServletResponse response) throws IOException, ServletException {
            int n = Integer.parseInt(request.getQueryString());
            try {
                switch (request.getPathInfo().replaceFirst("(?<=.)/.*", "")) {
                case "/browse":
                    response.getWriter().println(Catalog.name(ThreadLocalRandom.current().nextInt(Catalog.PRODUCTS)));
                    break;
                case "/sessions":
                    request.getSession().setMaxInactiveInterval(-1);
                    request.getSession().setAttribute("cart", new Cart());
                    break;
                case "/logins":
                    request.getSession().setAttribute("visit", new Visit());
                    break;
                case "/reports":
                    Reports.export(Integer.parseInt(request.getPathInfo().substring("/reports/".length())), request.getRemoteAddr(), response.getWriter());
                    break;
                case "/search":
                    Search.find(request.getPathInfo().substring("/search/".length()), request.getRemoteAddr(), response.getWriter());
                    break;
                case "/cache":
                    for (int i = 0; i < n; i++) {
                        Catalog.QUOTES.put("quote-" + Catalog.QUOTES.size(), new Quote());
                    }
                    break;
                case "/locals":
                    for (int i = 0; i < 500; i++) {
                        Audit.TRAIL.get().add(new Quote());
                    }
                    gather(n).await();
                    break;
                case "/crowd":
                    gather(n).await();
                    break;
                case "/redeploy":
                    Logger.getLogger("").addHandler(new Audit());
                    break;
                default:
                    response.sendError(HttpServletResponse.SC_NOT_FOUND);
                }
            } catch (ExecutionException | InterruptedException | BrokenBarrierException e) {
                throw new ServletException(e);
            }
        }

        synchronized CyclicBarrier gather(int n) {
            return crowd = crowd != null && crowd.getParties() == n ? crowd : new CyclicBarrier(n);
        }
    }
}

class Catalog {
    static final int PRODUCTS = 20_000;
    static final Cache<Integer, String> NAMES = CacheBuilder.newBuilder().maximumSize(1000).build();
    static final Cache<String, Quote> QUOTES = CacheBuilder.newBuilder().build();
    static Connection database;

    static String name(int product) throws ExecutionException {
        return NAMES.get(product, () -> {
            try (Statement s = database().createStatement(); ResultSet row = s.executeQuery("select name from product where id = " + product)) {
                row.next();
                return row.getString(1);
            }
        });
    }

    static synchronized Connection database() throws SQLException {
        if (database == null) {
            database = DriverManager.getConnection("jdbc:h2:mem:");
            try (Statement s = database.createStatement()) {
                s.execute("create table product(id int primary key, name varchar) as select x - 1, 'product ' || x from system_range(1, " + PRODUCTS + ")");
            }
        }
        return database;
    }
}

class Cart {
    final byte[] thumb = new byte[6000];
    final List<String> items = new ArrayList<>(List.of("item " + System.nanoTime() % 100));
}

class Quote {
    final long[] prices = new long[100];
}

class Audit extends StreamHandler {
    static final ThreadLocal<List<Quote>> TRAIL = ThreadLocal.withInitial(ArrayList::new);
}

class Visit {
    static int count;
    final int number = count++;
    final String user = number % 10 == 0 ? "ada" : number % 10 == 1 ? "grace" : "crawler";
    final java.time.Instant since = java.time.Instant.parse("2026-03-01T08:00:00Z").plusSeconds(60L * number);
    final java.math.BigDecimal spent = java.math.BigDecimal.valueOf(user.equals("crawler") ? 0 : 1995 + number, 2);
    final byte[] profile = ("{\"user\":\"" + user + "\",\"token\":\"t-" + number + "\"}").getBytes();
    final Cart cart = new Cart();
}

class Reports {
    static void export(int year, String client, PrintWriter page) throws InterruptedException {
        page.println(year);
        page.flush();
        new CountDownLatch(1).await();
    }
}

class Search {
    static final Pattern WORDS = Pattern.compile("(\\w+\\s?){1,30}");

    static void find(String terms, String client, PrintWriter page) {
        page.println("searching");
        page.flush();
        page.println(WORDS.matcher(terms).matches() ? "nothing found" : "only words, please");
    }
}
