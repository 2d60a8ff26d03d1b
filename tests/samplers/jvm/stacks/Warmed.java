import java.io.BufferedReader;
import java.io.InputStreamReader;

/**
 * Has a loop compiled and prints "ready". After a line of input, it runs that loop and then an
 * equal one that is compiled only now, each for the same CPU time. Nearly all of it is in hot().
 */
public final class Warmed {
  private static final long NANOS = 600_000_000;

  private Warmed() {}

  private static long hot(long x) {
    x = (x ^ x >>> 30) * 0xBF58476D1CE4E5B9L;
    x = (x ^ x >>> 27) * 0x94D049BB133111EBL;
    x = (x ^ x >>> 31) * 0xBF58476D1CE4E5B9L;
    return (x ^ x >>> 29) * 0x94D049BB133111EBL;
  }

  private static long farEarly(long x, int rounds) {
    for (int i = 0; i < rounds; i++) {
      x = hot(x);
    }
    return x;
  }

  private static long farLate(long x, int rounds) {
    for (int i = 0; i < rounds; i++) {
      x = hot(x);
    }
    return x;
  }

  private static void run(boolean early, long nanos) {
    for (long end = Cpu.nanos() + nanos; Cpu.nanos() < end;) {
      for (int i = 0; i < 200; i++) {
        Cpu.sink = early ? farEarly(i, 1000) : farLate(i, 1000);
      }
    }
  }

  public static void main(String[] args) throws Exception {
    BufferedReader in = new BufferedReader(new InputStreamReader(System.in));
    run(true, NANOS / 3);
    System.out.println("ready");
    in.readLine();
    run(true, NANOS);
    run(false, NANOS);
  }
}
