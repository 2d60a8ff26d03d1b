import java.net.InetAddress;
import java.net.ServerSocket;
import java.net.Socket;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;

/** Gives the JDK's recorder a little of everything: garbage, a leak, locks, I/O and exceptions. */
public final class Varied {
  private static final List<Object> KEPT = new ArrayList<>();
  static volatile Object sink;

  private Varied() {}

  public static void main(String[] args) throws Exception {
    Thread holder = Thread.ofPlatform().start(Varied::contend);
    contend();
    holder.join();
    try (ServerSocket server = new ServerSocket(0, 1, InetAddress.getLoopbackAddress());
         Socket client = new Socket(server.getInetAddress(), server.getLocalPort());
         Socket accepted = server.accept()) {
      client.getOutputStream().write(1);
      sink = accepted.getInputStream().read();
    }
    sink = Files.readAllBytes(Files.write(Path.of(args[0]), new byte[1 << 20]));
    for (long end = System.nanoTime() + 2_500_000_000L; System.nanoTime() < end;) {
      for (int i = 0; i < 20_000; i++) {
        sink = String.format("%d", i).toCharArray();
      }
      KEPT.add(new long[20_000]);
      sink = new Error("made, never thrown");
    }
    System.gc();
  }

  private static void contend() {
    for (int i = 0; i < 3; i++) {
      synchronized (KEPT) {
        try {
          Thread.sleep(30);
        } catch (InterruptedException e) {
          throw new IllegalStateException(e);
        }
      }
    }
  }
}
