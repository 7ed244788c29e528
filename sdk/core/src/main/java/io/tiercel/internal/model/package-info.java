/** The types that stages exchange, expiry rules, argument checks, and the state of the client. */
package io.tiercel.internal.model;
