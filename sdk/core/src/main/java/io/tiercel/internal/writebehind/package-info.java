/** Write-behind: puts are queued in Redis, and one node at a time writes them to the database. */
package io.tiercel.internal.writebehind;
