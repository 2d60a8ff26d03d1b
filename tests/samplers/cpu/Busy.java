/** Keeps one processor busy for a number of seconds. */
public class Busy {
  static volatile long sink;

  public static void main(String[] args) {
    long end = System.nanoTime() + Long.parseLong(args[0]) * 1_000_000_000L;
    while (System.nanoTime() < end) {
      for (int i = 0; i < 100_000; i++) sink += i;
    }
  }
}
