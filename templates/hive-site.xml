<?xml version="1.0" encoding="UTF-8"?>
<configuration>
  <property>
    <name>javax.jdo.option.ConnectionURL</name>
    <value>jdbc:derby:;databaseName={{ folder | xml }}/metastore_db;create=true</value>
    <description>Unless this path is absolute, each working folder gets a metastore of its own.</description>
  </property>
  <property>
    <name>hive.metastore.warehouse.dir</name>
    <value>file://{{ folder | xml }}/warehouse</value>
  </property>
  <property>
    <name>datanucleus.schema.autoCreateAll</name>
    <value>true</value>
    <description>With the next setting, it lets the first start create the metastore.</description>
  </property>
  <property>
    <name>hive.metastore.schema.verification</name>
    <value>false</value>
  </property>
</configuration>
