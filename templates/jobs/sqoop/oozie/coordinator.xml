<?xml version="1.0" encoding="UTF-8"?>
<coordinator-app xmlns="uri:oozie:coordinator:0.4" name="lastrow-daily" frequency="${coord:days(1)}"
                 start="${start}" end="${end}" timezone="UTC">
    <controls>
        <!-- One run catches up for all that were missed, and two must not overlap. -->
        <concurrency>1</concurrency>
        <execution>LAST_ONLY</execution>
    </controls>
    <action>
        <workflow>
            <app-path>${applicationPath}</app-path>
        </workflow>
    </action>
</coordinator-app>
