import java.io.BufferedReader;
import java.io.InputStreamReader;

/** Runs the method that each argument names, then each that a line of stdin names. */
public final class Hot {
  static volatile long sink;

  static long first(long x) {
    for (int i = 0; i < 200; i++) x = x * 31 + (x >>> 7);
    return x;
  }

  static long second(long x) {
    for (int i = 0; i < 200; i++) x = x * 37 + (x >>> 5);
    return x;
  }

  static long third(long x) {
    for (int i = 0; i < 200; i++) x = x * 41 + (x >>> 3);
    return x;
  }

  /** The test keeps this from the compilers, so it is also the interpreter's share. */
  static void drive(String name) {
    for (int i = 0; i < 300_000; i++) {
      sink = name.equals("first") ? first(i) : name.equals("second") ? second(i) : third(i);
    }
    System.out.println("done");
  }

  public static void main(String[] args) throws Exception {
    for (String name : args) drive(name);
    BufferedReader in = new BufferedReader(new InputStreamReader(System.in, "UTF-8"));
    for (String name; (name = in.readLine()) != null;) drive(name);
  }
}
