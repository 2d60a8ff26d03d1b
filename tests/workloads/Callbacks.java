/**
 * A native thread attaches for a moment after each 5 ms of its own work, for a second of CPU.
 * `args[0]` is the path of libnative_thread.so.
 */
public final class Callbacks {
  private Callbacks() {}

  private static native void run();

  @SuppressWarnings("restricted")
  public static void main(String[] args) {
    System.load(args[0]);
    run();
  }
}
