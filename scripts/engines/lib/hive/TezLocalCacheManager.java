package org.apache.tez.dag.app.launcher;

import java.util.Map;
import org.apache.hadoop.conf.Configuration;

/** Replaces the class that copies Hive's jars for each task. In local mode they are on the classpath. */
public class TezLocalCacheManager {
  public TezLocalCacheManager(Map<String, ?> resources, Configuration configuration) {}

  public void localize() {}

  public void cleanup() {}
}
