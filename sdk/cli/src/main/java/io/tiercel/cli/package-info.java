/** The command-line tool: one class for each command, and their shared helpers. */
@NullMarked
package io.tiercel.cli;

import org.jspecify.annotations.NullMarked;
