import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.attribute.PosixFilePermissions;
import org.apache.hadoop.fs.LocalFileSystem;
import org.apache.hadoop.fs.Path;
import org.apache.hadoop.fs.RawLocalFileSystem;
import org.apache.hadoop.fs.permission.FsPermission;

/** Hadoop's local file system, which without its native library would fork chmod for every file. */
public class ForklessFileSystem extends LocalFileSystem {
  public ForklessFileSystem() {
    super(new RawLocalFileSystem() {
      @Override
      public void setPermission(Path path, FsPermission permission) throws IOException {
        String mode = permission.getUserAction().SYMBOL + permission.getGroupAction().SYMBOL
            + permission.getOtherAction().SYMBOL;
        Files.setPosixFilePermissions(pathToFile(path).toPath(), PosixFilePermissions.fromString(mode));
      }
    });
  }
}
