<?xml version="1.0" encoding="UTF-8"?>
<project xmlns="http://maven.apache.org/POM/4.0.0" xmlns:xsi="http://www.w3.org/2001/XMLSchema-instance"
         xsi:schemaLocation="http://maven.apache.org/POM/4.0.0 http://maven.apache.org/xsd/maven-4.0.0.xsd">
  <modelVersion>4.0.0</modelVersion>

  <!-- It has no parent, so that importing it sets the version of nothing but Tiercel. -->
  <groupId>io.tiercel</groupId>
  <artifactId>tiercel-bom</artifactId>
  <version>0.1.0-SNAPSHOT</version>
  <packaging>pom</packaging>
  <name>Tiercel BOM</name>

  <licenses>
    <license>
      <name>Apache-2.0</name>
      <url>https://www.apache.org/licenses/LICENSE-2.0</url>
    </license>
  </licenses>

  <dependencyManagement>
    <dependencies>
      <dependency>
        <groupId>io.tiercel</groupId>
        <artifactId>tiercel-core</artifactId>
        <version>${project.version}</version>
      </dependency>
      <dependency>
        <groupId>io.tiercel</groupId>
        <artifactId>tiercel-testkit</artifactId>
        <version>${project.version}</version>
      </dependency>
      <dependency>
        <groupId>io.tiercel</groupId>
        <artifactId>tiercel-binlog</artifactId>
        <version>${project.version}</version>
      </dependency>
      <dependency>
        <groupId>io.tiercel</groupId>
        <artifactId>tiercel-canal</artifactId>
        <version>${project.version}</version>
      </dependency>
    </dependencies>
  </dependencyManagement>

  <build>
    <plugins>
      <!-- So that "mvn spotless:apply" runs over the whole build. -->
      <plugin>
        <groupId>com.diffplug.spotless</groupId>
        <artifactId>spotless-maven-plugin</artifactId>
        <version>3.12.0</version>
      </plugin>
    </plugins>
  </build>
</project>
