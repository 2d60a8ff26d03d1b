import static java.nio.charset.StandardCharsets.US_ASCII;

import io.opentelemetry.api.GlobalOpenTelemetry;
import io.opentelemetry.api.trace.Span;
import io.opentelemetry.context.Scope;
import jakarta.servlet.GenericServlet;
import jakarta.servlet.ServletException;
import jakarta.servlet.ServletRequest;
import jakarta.servlet.ServletResponse;
import java.io.IOException;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.net.Socket;
import java.util.Map;
import java.util.TreeMap;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.Executors;
import java.util.concurrent.ScheduledExecutorService;
import java.util.concurrent.Semaphore;
import java.util.concurrent.TimeUnit;
import org.apache.catalina.Context;
import org.apache.catalina.startup.Tomcat;

/**
 * A Tomcat on loopback that sends itself requests, and prints the time that each endpoint took for
 * them. It knows nothing of jfrw. Its argument is a folder for Tomcat.
 *
 * <p>The high half of a request's trace id is its kind, and the low half its number.
 */
public final class Server {
  private static final int WARM_UP = 1;
  private static final int MEASURED = 2;
  private static final int EARLY_END = 3;
  private static final int UNSAMPLED = 4;
  private static final int QUICK = 5;

  private static final InetAddress LOOPBACK = InetAddress.getLoopbackAddress();
  private static final ScheduledExecutorService TIMER = Executors.newScheduledThreadPool(1);
  private static final Semaphore POOL = new Semaphore(0);
  private static final Map<String, Long> NANOS = new ConcurrentHashMap<>();
  private static ServerSocket backend;
  private static int port;
  private static int requests;
  private static volatile long sink;

  private interface Endpoint {
    void serve(long millis) throws Exception;
  }

  public static void main(String[] args) throws Exception {
    backend = new ServerSocket(0, 50, LOOPBACK);
    Thread.ofPlatform().name("backend").daemon().start(Server::runBackend);
    Tomcat tomcat = new Tomcat();
    tomcat.setSilent(true);
    tomcat.setBaseDir(args[0]);
    tomcat.setPort(0);
    tomcat.getConnector().setProperty("address", LOOPBACK.getHostAddress());
    Context context = tomcat.addContext("", null);
    add(context, "compute", Server::compute);
    add(context, "sleep", Server::pause);
    add(context, "socket", Server::askBackend);
    add(context, "pool", Server::borrowConnection);
    add(context, "early", Server::endSpansEarly);
    tomcat.start();
    port = tomcat.getConnector().getLocalPort();

    String[] measured = {"compute", "sleep", "socket", "pool"};
    for (String endpoint : measured) get(endpoint, 1, WARM_UP);
    for (int i = 0; i < 200; i++) get("compute", 0, QUICK);
    NANOS.clear();
    for (int round = 0; round < 3; round++) {
      for (int i = 0; i < measured.length; i++) {
        long start = System.nanoTime();
        get(measured[i], 400 + 100 * i, MEASURED);
        NANOS.merge(measured[i] + "_at_client", System.nanoTime() - start, Long::sum);
      }
    }
    new TreeMap<>(NANOS).forEach((name, nanos) -> System.out.println(name + "=" + nanos));
    get("early", 200, EARLY_END);
    get("sleep", 200, UNSAMPLED);
    tomcat.stop();
    System.exit(0);
  }

  private static void add(Context context, String name, Endpoint endpoint) {
    Tomcat.addServlet(context, name, new GenericServlet() {
      private static final long serialVersionUID = 1;

      @Override
      public void service(ServletRequest request, ServletResponse response)
          throws ServletException {
        long start = System.nanoTime();
        try {
          endpoint.serve(Long.parseLong(request.getParameter("millis")));
        } catch (Exception e) {
          throw new ServletException(e);
        }
        NANOS.merge(name, System.nanoTime() - start, Long::sum);
      }
    });
    context.addServletMapping("/" + name, name);
  }

  /** Uses a plain socket, so that the client has no span. */
  private static void get(String endpoint, int millis, int kind) throws IOException {
    try (Socket socket = new Socket(LOOPBACK, port)) {
      String request = "GET /%s?millis=%d HTTP/1.0\r\ntraceparent: 00-%016x%016x-%016x-%s\r\n\r\n";
      String flags = kind == UNSAMPLED ? "00" : "01";
      socket.getOutputStream().write(
          request.formatted(endpoint, millis, kind, ++requests, 99, flags).getBytes(US_ASCII));
      String reply = new String(socket.getInputStream().readAllBytes(), US_ASCII);
      if (!reply.startsWith("HTTP/1.1 200"))
        throw new IOException(reply);
    }
  }

  private static void compute(long millis) {
    spin(millis);
  }

  private static void pause(long millis) throws InterruptedException {
    Thread.sleep(millis);
  }

  private static void askBackend(long millis) throws IOException {
    try (Socket socket = new Socket(LOOPBACK, backend.getLocalPort())) {
      socket.getOutputStream().write((int) millis / 10);
      if (socket.getInputStream().read() != 0)
        throw new IOException("the backend did not answer");
    }
  }

  private static void runBackend() {
    while (true) {
      try (Socket socket = backend.accept()) {
        Thread.sleep(10L * socket.getInputStream().read());
        socket.getOutputStream().write(0);
      } catch (IOException | InterruptedException e) {
        throw new IllegalStateException(e);
      }
    }
  }

  private static void borrowConnection(long millis) throws InterruptedException {
    TIMER.schedule(() -> POOL.release(), millis, TimeUnit.MILLISECONDS);
    POOL.acquire();
  }

  /** Ends spans while their scopes are open: on this thread, and on others that run or sleep. */
  private static void endSpansEarly(long millis) throws InterruptedException {
    Span span = startSpan("first name");
    Scope scope = span.makeCurrent();
    spin(millis);
    span.updateName("ended here");
    span.end();
    afterOwnEnd(millis);
    scope.close();

    for (boolean sleeps : new boolean[] {false, true}) {
      endElsewhere(Thread.ofPlatform(), "platform", sleeps, millis);
      endElsewhere(Thread.ofVirtual(), "virtual", sleeps, millis);
    }
  }

  private static void endElsewhere(Thread.Builder builder, String kind, boolean sleeps, long millis)
      throws InterruptedException {
    Span span = startSpan(kind + (sleeps ? " sleeper" : " runner"));
    CountDownLatch entered = new CountDownLatch(1);
    CountDownLatch ended = new CountDownLatch(1);
    Thread thread = builder.start(() -> {
      Scope scope = span.makeCurrent();
      spin(millis);
      entered.countDown();
      try {
        if (sleeps)
          ended.await();
      } catch (InterruptedException e) {
        throw new IllegalStateException(e);
      }
      while (ended.getCount() > 0) spin(1);
      afterOthersEnd(millis);
      scope.close();
    });
    entered.await();
    Thread.sleep(millis / 2);
    span.end();
    if (sleeps)
      Thread.sleep(millis);
    ended.countDown();
    thread.join();
  }

  private static Span startSpan(String name) {
    return GlobalOpenTelemetry.getTracer("server").spanBuilder(name).startSpan();
  }

  private static void afterOwnEnd(long millis) {
    spin(millis);
  }

  private static void afterOthersEnd(long millis) {
    spin(millis);
  }

  private static void spin(long millis) {
    long end = System.nanoTime() + 1_000_000 * millis;
    while (System.nanoTime() < end) {
      long value = sink;
      for (int i = 0; i < 10_000; i++) value = value * 6364136223846793005L + (value >>> 7);
      sink = value;
    }
  }
}
