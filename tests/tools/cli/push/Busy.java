import java.io.IOException;
import java.util.ArrayList;
import java.util.List;

/**
 * Two threads allocate while they contend for a lock. It prints "ready" after 100 turns of one, and
 * ends with stdin.
 */
public final class Busy {
  private static final List<byte[]> kept = new ArrayList<>();
  private static volatile Object sink;

  private Busy() {}

  private static void turns(int count) {
    for (int turn = 0; turn < count; turn++) {
      synchronized (kept) {
        for (long end = System.nanoTime() + 2_000_000; System.nanoTime() < end;) {
          sink = new byte[256];
        }
        if (kept.size() < 200) {
          kept.add(new byte[100_000]);
        }
      }
      Thread.yield();
    }
  }

  public static void main(String[] args) throws IOException {
    Thread rival = new Thread(() -> turns(Integer.MAX_VALUE));
    rival.setDaemon(true);
    rival.start();
    turns(100);
    System.out.println("ready");
    while (System.in.read() >= 0) {
    }
  }
}
