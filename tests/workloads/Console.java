import java.io.BufferedReader;
import java.io.IOException;
import java.io.InputStreamReader;
import java.nio.charset.StandardCharsets;

/**
 * Obeys "burn MILLIS", "rename NAME" and "count", which prints how many threads its group has. It
 * answers each line of stdin with "done".
 */
public final class Console {
  private Console() {}

  public static void main(String[] args) throws IOException {
    Cpu.nanos();
    System.out.println("ready");
    BufferedReader in =
        new BufferedReader(new InputStreamReader(System.in, StandardCharsets.UTF_8));
    for (String line = in.readLine(); line != null; line = in.readLine()) {
      String[] words = line.split(" ", 2);
      if (words[0].equals("burn")) {
        Cpu.burn(Long.parseLong(words[1]) * 1_000_000);
      } else if (words[0].equals("count")) {
        System.out.println(Thread.activeCount());
      } else {
        Thread.currentThread().setName(words[1]);
      }
      System.out.println("done");
    }
  }
}
