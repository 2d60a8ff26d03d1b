import jakarta.servlet.GenericServlet;
import jakarta.servlet.ServletRequest;
import jakarta.servlet.ServletResponse;
import java.io.IOException;
import java.io.InputStream;
import java.io.UncheckedIOException;
import java.net.URI;
import java.net.URL;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Random;
import java.util.concurrent.locks.LockSupport;
import java.util.regex.Pattern;
import org.apache.catalina.Context;
import org.apache.catalina.startup.Tomcat;

/**
 * A Tomcat on loopback that sends itself 200 requests a second. Its arguments are a folder for
 * Tomcat and the seconds to run.
 */
public final class Service {
  private static final int CLIENTS = 4;
  private static final long PERIOD_NANOS = 20_000_000;
  private static final Pattern ITEM = Pattern.compile("[A-Z]{3}-[0-9]{2,6}");

  private Service() {}

  private static final class Page extends GenericServlet {
    private static final long serialVersionUID = 1;

    @Override
    public void service(ServletRequest request, ServletResponse response) throws IOException {
      Random random = new Random();
      jfrw.Context.set(1, random.nextLong(), random.nextLong(), "GET /");
      List<String> items = new ArrayList<>();
      for (int i = 0; i < 1500; i++) {
        items.add("ABC-" + random.nextInt(99999));
      }
      Collections.sort(items);
      for (String item : items.subList(0, 150)) {
        if (ITEM.matcher(item).matches()) {
          response.getWriter().write(String.format("<li>%s %.2f</li>", item, random.nextDouble()));
        }
      }
      jfrw.Context.clear();
    }
  }

  private static void request(URL url) {
    for (long next = System.nanoTime();; next += PERIOD_NANOS) {
      LockSupport.parkNanos(next - System.nanoTime());
      try (InputStream in = url.openStream()) {
        in.readAllBytes();
      } catch (IOException e) {
        throw new UncheckedIOException(e);
      }
    }
  }

  /** Returns the page's address. */
  static URL start(String folder) throws Exception {
    Tomcat tomcat = new Tomcat();
    tomcat.setSilent(true);
    tomcat.setBaseDir(folder);
    tomcat.setPort(0);
    tomcat.getConnector().setProperty("address", "127.0.0.1");
    Context context = tomcat.addContext("", null);
    Tomcat.addServlet(context, "page", new Page());
    context.addServletMapping("/", "page");
    tomcat.start();
    return URI.create("http://127.0.0.1:" + tomcat.getConnector().getLocalPort()).toURL();
  }

  public static void main(String[] args) throws Exception {
    URL url = start(args[0]);
    for (int i = 0; i < CLIENTS; i++) {
      new Thread(() -> request(url), "client-" + i).start();
    }
    Thread.sleep(Long.parseLong(args[1]) * 1000);
    System.exit(0);
  }
}
