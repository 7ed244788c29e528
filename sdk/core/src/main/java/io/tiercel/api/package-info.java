/** The types that users of Tiercel call or implement. */
@NullMarked
package io.tiercel.api;

import org.jspecify.annotations.NullMarked;
