import java.io.BufferedReader;
import java.io.IOException;
import java.io.InputStream;
import java.io.InputStreamReader;
import java.io.UncheckedIOException;
import java.net.URL;
import java.nio.charset.StandardCharsets;
import java.util.Collections;
import java.util.List;
import java.util.concurrent.Callable;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.stream.LongStream;

/**
 * Service's Tomcat, with clients that send a request as soon as the last is answered. Its argument
 * is a folder for Tomcat. For each line of input it sends requests for that many milliseconds, and
 * prints their number and the 99th percentile of their nanoseconds.
 */
public final class Loaded {
  private static final int CLIENTS = 4;

  private Loaded() {}

  private static long[] requestUntil(URL url, long end) {
    LongStream.Builder times = LongStream.builder();
    for (long start = System.nanoTime(); start < end; start = System.nanoTime()) {
      try (InputStream in = url.openStream()) {
        in.readAllBytes();
      } catch (IOException e) {
        throw new UncheckedIOException(e);
      }
      times.add(System.nanoTime() - start);
    }
    return times.build().toArray();
  }

  public static void main(String[] args) throws Exception {
    URL url = Service.start(args[0]);
    ExecutorService clients = Executors.newFixedThreadPool(CLIENTS);
    BufferedReader input =
        new BufferedReader(new InputStreamReader(System.in, StandardCharsets.UTF_8));
    for (String line = input.readLine(); line != null; line = input.readLine()) {
      long end = System.nanoTime() + Long.parseLong(line) * 1_000_000;
      List<Callable<long[]>> jobs = Collections.nCopies(CLIENTS, () -> requestUntil(url, end));
      long[] times = clients.invokeAll(jobs)
                         .stream()
                         .flatMapToLong(job -> LongStream.of(job.resultNow()))
                         .sorted()
                         .toArray();
      System.out.println("result " + times.length + " " + times[times.length * 99 / 100]);
    }
    System.exit(0);
  }
}
