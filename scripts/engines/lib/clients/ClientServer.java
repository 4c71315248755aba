import java.io.BufferedReader;
import java.io.File;
import java.io.IOException;
import java.io.InputStreamReader;
import java.io.OutputStream;
import java.io.PrintStream;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.net.Socket;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;

/**
 * Runs a command-line client once per request, in one JVM. Written for Java 8, which Hive 2 needs.
 *
 * <p>Usage: ClientServer PORT CLIENT_CLASS. A request is one line, the path of a directory whose
 * file "arguments" holds NUL-terminated arguments. The client's output goes to the files "stdout"
 * and "stderr" in that directory, and the response is its exit status.
 */
public class ClientServer {
  /** One invocation of a client, which opens and closes its own session. */
  public interface Client {
    int run(String[] arguments) throws Exception;
  }

  /** Writes to the stream of the request that the current thread serves. */
  private static class RequestOutput extends OutputStream {
    private final InheritableThreadLocal<OutputStream> stream = new InheritableThreadLocal<>();

    RequestOutput(OutputStream defaultStream) {
      stream.set(defaultStream);
    }

    @Override
    public void write(int value) throws IOException {
      stream.get().write(value);
    }

    @Override
    public void write(byte[] bytes, int offset, int length) throws IOException {
      stream.get().write(bytes, offset, length);
    }
  }

  private static final RequestOutput STDOUT = new RequestOutput(System.out);
  private static final RequestOutput STDERR = new RequestOutput(System.err);

  /** A client may close System.out, which other requests still use. */
  private static PrintStream wrapUnclosable(OutputStream stream) throws IOException {
    return new PrintStream(stream, true, "UTF-8") {
      @Override
      public void close() {}
    };
  }

  public static void main(String[] arguments) throws Exception {
    System.setOut(wrapUnclosable(STDOUT));
    System.setErr(wrapUnclosable(STDERR));
    Client client = (Client) Class.forName(arguments[1]).getConstructor().newInstance();
    int port = Integer.parseInt(arguments[0]);
    try (ServerSocket server = new ServerSocket(port, 50, InetAddress.getByName("127.0.0.1"))) {
      while (true) {
        Socket socket = server.accept();
        new Thread(() -> serveRequest(client, socket)).start();
      }
    }
  }

  private static void serveRequest(Client client, Socket socket) {
    try (Socket connection = socket) {
      String directory =
          new BufferedReader(new InputStreamReader(connection.getInputStream(), StandardCharsets.UTF_8))
              .readLine();
      if (directory != null) {
        connection.getOutputStream().write((runClient(client, directory) + "\n").getBytes());
      }
    } catch (IOException exception) {
      exception.printStackTrace();
    }
  }

  private static int runClient(Client client, String directory) throws IOException {
    byte[] arguments = Files.readAllBytes(new File(directory, "arguments").toPath());
    try (OutputStream stdout = Files.newOutputStream(new File(directory, "stdout").toPath());
        OutputStream stderr = Files.newOutputStream(new File(directory, "stderr").toPath())) {
      STDOUT.stream.set(stdout);
      STDERR.stream.set(stderr);
      try {
        return client.run(new String(arguments, StandardCharsets.UTF_8).split("\0"));
      } catch (Exception | LinkageError exception) {
        exception.printStackTrace();
        return 1;
      }
    }
  }
}
