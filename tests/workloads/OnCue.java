import java.io.IOException;

/** Prints "ready", and when stdin ends uses a second of CPU on a thread called "burner". */
public final class OnCue {
  private OnCue() {}

  public static void main(String[] args) throws IOException, InterruptedException {
    System.out.println("ready");
    while (System.in.read() >= 0) {
    }
    Lives.main(new String[] {"1000000", "1000000", "1"});
  }
}
