import java.io.IOException;
import java.util.concurrent.locks.LockSupport;

/**
 * Starts `args[0]` threads, of which one in a hundred wakes every 100 ms. Prints "ready", and exits
 * when stdin ends.
 */
public final class Idlers {
  private Idlers() {}

  private static void idle(int depth, long nanos) {
    if (depth > 0) {
      idle(depth - 1, nanos);
    }
    while (depth == 0) {
      LockSupport.parkNanos(nanos);
    }
  }

  public static void main(String[] args) throws IOException {
    for (int i = 0; i < Integer.parseInt(args[0]); i++) {
      long nanos = i % 100 == 0 ? 100_000_000 : Long.MAX_VALUE;
      Thread thread = new Thread(null, () -> idle(20, nanos), "idler-" + i, 256 << 10);
      thread.setDaemon(true);
      thread.start();
    }
    System.out.println("ready");
    System.in.readAllBytes();
  }
}
