import static java.nio.charset.StandardCharsets.US_ASCII;

import jakarta.servlet.GenericServlet;
import jakarta.servlet.ServletRequest;
import jakarta.servlet.ServletResponse;
import java.io.IOException;
import java.net.InetAddress;
import java.net.Socket;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import org.apache.catalina.Context;
import org.apache.catalina.startup.Tomcat;

/**
 * A Tomcat on loopback that sends itself requests. Each leaks 48 KiB, and makes ten times as much
 * garbage. It knows nothing of jfrw. Its argument is a folder for Tomcat.
 */
public final class LeakyServer {
  private static final Map<String, byte[]> CARTS = new ConcurrentHashMap<>();
  private static volatile Object page;

  private LeakyServer() {}

  private static void rememberCart(String user) {
    CARTS.put(user, new byte[48 << 10]);
  }

  private static void render() {
    for (int i = 0; i < 480; i++) {
      page = new byte[1024];
    }
  }

  public static void main(String[] args) throws Exception {
    InetAddress loopback = InetAddress.getLoopbackAddress();
    Tomcat tomcat = new Tomcat();
    tomcat.setSilent(true);
    tomcat.setBaseDir(args[0]);
    tomcat.setPort(0);
    tomcat.getConnector().setProperty("address", loopback.getHostAddress());
    Context context = tomcat.addContext("", null);
    Tomcat.addServlet(context, "shop", new GenericServlet() {
      private static final long serialVersionUID = 1;

      @Override
      public void service(ServletRequest request, ServletResponse response) {
        rememberCart(request.getParameter("user"));
        render();
      }
    });
    context.addServletMapping("/shop", "shop");
    tomcat.start();
    for (int user = 0; user < 1000; user++) {
      try (Socket socket = new Socket(loopback, tomcat.getConnector().getLocalPort())) {
        socket.getOutputStream().write(
            ("GET /shop?user=" + user + " HTTP/1.0\r\n\r\n").getBytes(US_ASCII));
        String reply = new String(socket.getInputStream().readAllBytes(), US_ASCII);
        if (!reply.startsWith("HTTP/1.1 200")) {
          throw new IOException(reply);
        }
      }
    }
    System.exit(0);
  }
}
