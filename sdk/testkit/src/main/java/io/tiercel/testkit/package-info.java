/**
 * Throwaway Redis and database servers on the loopback interface, and ways to make them fail. They work in JUnit tests
 * and in plain programs, on Linux and macOS. No process started here outlives this JVM, even one that is killed.
 */
@NullMarked
package io.tiercel.testkit;

import org.jspecify.annotations.NullMarked;
