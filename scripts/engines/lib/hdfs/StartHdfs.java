import java.io.File;
import org.apache.hadoop.hdfs.HdfsConfiguration;
import org.apache.hadoop.hdfs.MiniDFSCluster;

/** Starts one NameNode and one DataNode. Usage: StartHdfs DATA_DIRECTORY PORT. */
public class StartHdfs {
  public static void main(String[] arguments) throws Exception {
    var directory = new File(arguments[0]);
    new MiniDFSCluster.Builder(new HdfsConfiguration(), directory)
        .nameNodePort(Integer.parseInt(arguments[1]))
        .format(!directory.exists())
        .build()
        .waitClusterUp();
    System.out.println("HDFS STARTED");
    Thread.currentThread().join();
  }
}
