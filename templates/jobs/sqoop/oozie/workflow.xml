<?xml version="1.0" encoding="UTF-8"?>
<!-- jobs.tar.gz, beside this file, holds the jobs folder. A table that fails holds up no other:
     each step is safe after any failure, and the workflow fails at its end. -->
<workflow-app xmlns="uri:oozie:workflow:0.5" name="lastrow">
    <parameters>
        <property><name>resourceManager</name></property>
        <property><name>nameNode</name></property>
        <property><name>beelineUrl</name></property>
        <property><name>tablesAtOnce</name><value>1</value></property>
    </parameters>
    <start to="import"/>
{% for step, next in [("import", "load"), ("load", "archive"), ("archive", "outcome")] %}
    <action name="{{ step | xml }}">
        <shell xmlns="uri:oozie:shell-action:0.3">
            <job-tracker>${resourceManager}</job-tracker>
            <name-node>${nameNode}</name-node>
            <exec>bash</exec>
            <argument>lastrow/jobs/load.sh</argument>
            <argument>--{{ step | xml }}</argument>
            <argument>--jobs=${tablesAtOnce}</argument>
            <env-var>HADOOP_USER_NAME=${wf:user()}</env-var>
            <env-var>BEELINE_URL=${beelineUrl}</env-var>
            <env-var>LASTROW_TARGET_USER=${wf:user()}</env-var>
            <archive>jobs.tar.gz#lastrow</archive>
        </shell>
        <ok to="{{ next | xml }}"/>
        <error to="{{ next | xml }}"/>
    </action>
{% endfor %}
    <decision name="outcome">
        <switch>
            <case to="failed">${not empty wf:lastErrorNode()}</case>
            <default to="end"/>
        </switch>
    </decision>
    <kill name="failed">
        <message>The step ${wf:lastErrorNode()} failed. Its log names the tables.</message>
    </kill>
    <end name="end"/>
</workflow-app>
