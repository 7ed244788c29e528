/** The facade through which the command-line tool uses core. */
@NullMarked
package io.tiercel.internal.admin;

import org.jspecify.annotations.NullMarked;
