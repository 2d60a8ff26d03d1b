import java.io.IOException;
import java.io.OutputStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.zip.CRC32;
import java.util.zip.GZIPOutputStream;
import java.util.zip.ZipEntry;
import java.util.zip.ZipOutputStream;
import net.jpountz.lz4.LZ4FrameOutputStream;

/**
 * Compresses a file with the libraries that Mission Control uses, to FILE.gzip, FILE.lz4, FILE.zip
 * and FILE.folder: a zip of a folder with a note, a stored copy and a deflated copy.
 */
public final class Pack {
  private Pack() {}

  private static OutputStream create(String path) throws IOException {
    return Files.newOutputStream(Path.of(path));
  }

  public static void main(String[] args) throws IOException {
    byte[] bytes = Files.readAllBytes(Path.of(args[0]));
    try (OutputStream gzip = new GZIPOutputStream(create(args[0] + ".gzip"));
         OutputStream lz4 = new LZ4FrameOutputStream(create(args[0] + ".lz4"),
                                                     LZ4FrameOutputStream.BLOCKSIZE.SIZE_64KB);
         ZipOutputStream zip = new ZipOutputStream(create(args[0] + ".zip"));
         ZipOutputStream folder = new ZipOutputStream(create(args[0] + ".folder"))) {
      gzip.write(bytes);
      lz4.write(bytes);
      zip.putNextEntry(new ZipEntry("app.jfr"));
      zip.write(bytes);

      folder.putNextEntry(new ZipEntry("run/"));
      folder.putNextEntry(new ZipEntry("run/note.txt"));
      folder.write('x');
      ZipEntry stored = new ZipEntry("run/1.jfr");
      CRC32 checksum = new CRC32();
      checksum.update(bytes);
      stored.setMethod(ZipEntry.STORED);
      stored.setSize(bytes.length);
      stored.setCrc(checksum.getValue());
      folder.putNextEntry(stored);
      folder.write(bytes);
      folder.putNextEntry(new ZipEntry("run/2.jfr"));
      folder.write(bytes);
    }
  }
}
