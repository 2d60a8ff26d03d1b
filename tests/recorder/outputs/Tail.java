import java.nio.file.Path;
import java.time.Instant;
import jdk.jfr.consumer.EventStream;

/** Follows a repository to its end, and prints the number of each test.Step. */
public final class Tail {
  public static void main(String[] args) throws Exception {
    try (EventStream stream = EventStream.openRepository(Path.of(args[0]))) {
      stream.setStartTime(Instant.EPOCH);
      stream.onEvent("test.Step", event -> System.out.println(event.getLong("n")));
      stream.start();
    }
    System.out.println("end");
  }
}
