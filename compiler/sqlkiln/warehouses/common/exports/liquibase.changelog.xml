{% include "liquibase.root.xml" %}
  <includeAll path="releases" relativeToChangelogFile="true"/>
</databaseChangeLog>
