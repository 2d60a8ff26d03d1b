import static java.nio.charset.StandardCharsets.US_ASCII;

import jakarta.servlet.GenericServlet;
import jakarta.servlet.ServletRequest;
import jakarta.servlet.ServletResponse;
import java.io.IOException;
import java.net.InetAddress;
import java.net.Socket;
import org.apache.catalina.Context;
import org.apache.catalina.startup.Tomcat;

/**
 * A Tomcat on loopback that sends itself requests. The JNI code of one endpoint leaks, and that of
 * the other allocates more but frees it. Its argument is a folder for Tomcat.
 */
public final class LeakyServer {
  private LeakyServer() {}

  public static void main(String[] args) throws Exception {
    InetAddress loopback = InetAddress.getLoopbackAddress();
    Tomcat tomcat = new Tomcat();
    tomcat.setSilent(true);
    tomcat.setBaseDir(args[0]);
    tomcat.setPort(0);
    tomcat.getConnector().setProperty("address", loopback.getHostAddress());
    Context context = tomcat.addContext("", null);
    add(context, "upload", LeakyServer::upload);
    add(context, "resize", () -> Natives.borrow(2 << 20));
    tomcat.start();
    for (int i = 0; i < 1000; i++) {
      try (Socket socket = new Socket(loopback, tomcat.getConnector().getLocalPort())) {
        String path = i % 2 == 0 ? "upload" : "resize";
        socket.getOutputStream().write(("GET /" + path + " HTTP/1.0\r\n\r\n").getBytes(US_ASCII));
        String reply = new String(socket.getInputStream().readAllBytes(), US_ASCII);
        if (!reply.startsWith("HTTP/1.1 200"))
          throw new IOException(reply);
      }
    }
    System.exit(0);
  }

  private static void upload() {
    Natives.leak(256 << 10);
  }

  private static void add(Context context, String name, Runnable endpoint) {
    Tomcat.addServlet(context, name, new GenericServlet() {
      private static final long serialVersionUID = 1;

      @Override
      public void service(ServletRequest request, ServletResponse response) {
        endpoint.run();
      }
    });
    context.addServletMapping("/" + name, name);
  }
}
